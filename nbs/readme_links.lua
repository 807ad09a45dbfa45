-- README.md is made from nbs/index.ipynb and lies one folder up, so its relative links need the prefix.
if not quarto.doc.is_format("gfm") then return {} end

local function from_the_top(target)
  if target:match("^%a+:") or target:match("^#") then return target end
  return "nbs/" .. target:gsub("^%./", "")
end

return { {
  Link = function(link) link.target = from_the_top(link.target); return link end,
  Image = function(image) image.src = from_the_top(image.src); return image end,
} }
