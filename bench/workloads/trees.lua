-- Builds and walks binary trees.
local function build_tree(depth)
  if depth == 0 then return {} end
  return {build_tree(depth - 1), build_tree(depth - 1)}
end

local function count_nodes(tree)
  return tree[1] and 1 + count_nodes(tree[1]) + count_nodes(tree[2]) or 1
end

local total = 0
for _ = 1, 40 do total = total + count_nodes(build_tree(14)) end
print(total)
