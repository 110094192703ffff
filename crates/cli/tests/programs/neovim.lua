-- Uses Neovim's own commands on `lit.hlsl`, and checks where they land. Neovim counts columns in bytes.

local function wait_for(what, condition)
  assert(vim.wait(60000, condition, 5), "timed out waiting for " .. what)
end

--- Puts the cursor at the start of `text`, and returns its column.
local function go_to(text)
  vim.api.nvim_win_set_cursor(0, { 1, 0 })
  assert(vim.fn.search("\\V" .. text) > 0, text)
  return vim.fn.col(".") - 1
end

local function replace(old, new)
  local column, row = go_to(old), vim.fn.line(".") - 1
  vim.api.nvim_buf_set_text(0, row, column, row, column + #old, { new })
  return column
end

local function ask(method)
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local position = vim.lsp.util.make_position_params(0, client.offset_encoding)
  local answer = assert(client:request_sync(method, position, 60000))
  return assert(answer.result, vim.inspect(answer))
end

local function errors()
  return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })
end

vim.cmd.edit("lit.hlsl")
wait_for("the server", function()
  return #vim.lsp.get_clients({ bufnr = 0 }) == 1
end)

local column = replace("gain; }", "gian; }")
wait_for("an error", function()
  return #errors() > 0
end)
local found = errors()[1]
local place = { found.lnum, found.col, found.end_col, found.code }
assert(vim.deep_equal(place, { 2, column, column + #"gian", "X3004" }), vim.inspect(found))
replace("gian", "gain")
wait_for("the error to go", function()
  return #errors() == 0
end)

go_to("tint)")
local hover = table.concat(vim.lsp.util.convert_input_to_markdown_lines(ask("textDocument/hover").contents), "\n")
assert(hover:find("float3 tint", 1, true) and hover:find("Offset: 4", 1, true), hover)

replace("tint)", "tint.)")
go_to(") * gain")
local completions, offered = ask("textDocument/completion"), {}
for _, item in ipairs(completions.items or completions) do
  offered[item.label] = true
end
assert(offered.z and not offered.w and not offered.gain, vim.inspect(offered))
replace("tint.)", "tint)")

go_to("scale")
vim.lsp.buf.definition()
wait_for("the definition", function()
  return vim.fn.expand("%:t") == "größe.hlsli"
end)
assert(vim.startswith(vim.fn.getline("."):sub(vim.fn.col(".")), "scale("), vim.fn.col("."))

vim.cmd.buffer("lit.hlsl")
go_to("scale")
vim.lsp.buf.rename("brighten")
wait_for("the new name", function()
  return vim.fn.search("brighten", "nc") > 0
end)
vim.cmd.wall()
