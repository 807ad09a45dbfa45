-- Keeps a command's options whole on the site: with both of their hyphens, and on one line.
if not quarto.doc.is_format("html") then return {} end

-- Outside backticks, as in the help that the reference quotes, Pandoc has already read the two hyphens as a dash.
local function as_code(word)
  local before, name, after = word.text:match("^([(%[]?)–(%l[%l-]*)(.*)$")
  if name then return { pandoc.Str(before), pandoc.Code("--" .. name), pandoc.Str(after) } end
end

local function unbroken(code)
  if not code.text:find("%-%-%l") then return nil end
  local escaped = code.text:gsub("[&<>]", { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;" })
  local marked = escaped:gsub("%-%-%l[%l-]*", '<span class="option">%0</span>')
  return pandoc.RawInline("html", "<code>" .. marked .. "</code>")
end

return { { Str = as_code }, { Code = unbroken } }
