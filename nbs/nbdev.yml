project:
  output-dir: _docs

website:
  title: "mentalrot"
  site-url: "/"
  description: "Recognise a thing in a pose never seen, by learning how things turn"
  repo-branch: main
  repo-url: ""

format-links:
  - html
  - format: commonmark
    text: Markdown
