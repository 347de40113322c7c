-- Edits the project of check_neovim.py with Neovim's own commands, and looks at what Neovim then holds.

local function await(what, is_so)
  assert(vim.wait(20000, is_so, 10), what .. ' in ' .. vim.fn.expand('%'))
  io.stdout:write(what, ': right\n')
end

local function edit(name)
  vim.cmd.edit(name)
  assert(vim.wait(20000, function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end, 10), 'no server for ' .. name)
end

local function point(pattern)
  assert(vim.fn.search(pattern, 'cw') > 0, pattern)
end

local function text_of(name)
  return table.concat(vim.fn.getbufline(vim.fn.bufnr(name), 1, '$'), '\n')
end

local function messages()
  return vim.tbl_map(function(found) return found.message end, vim.diagnostic.get(0))
end

local function reports(...)
  local wanted = { ... }
  return function() return vim.deep_equal(messages(), wanted) end
end

local function listed(command)
  local items = {}
  command({ on_list = function(list) items = list.items end })
  vim.wait(20000, function() return #items > 0 end, 10)
  return items
end

-- A header alone, whose macro comes from a line of the list.
edit('include/light.glsl')
vim.fn.append('$', 'REAL wrong = true;')
await('a header alone', function() return #messages() == 1 and messages()[1]:find('`float`') end)
vim.cmd('$delete')
await('diagnostics after an edit', reports())
await('offsets', function()
  local labels = vim.tbl_map(function(shown) return shown.inlay_hint.label end, vim.lsp.inlay_hint.get({ bufnr = 0 }))
  return vim.deep_equal(labels, { 'offset 0', 'offset 12' })
end)

point('range')
local references = listed(function(options) vim.lsp.buf.references(nil, options) end)
await('references', function() return #references == 3 end)
vim.lsp.buf.rename('reach')
await('rename across includes', function()
  return text_of('light.glsl'):find('REAL reach') and text_of('shade.frag'):find('sun.reach') and text_of('cull.comp'):find('%].reach')
end)

edit('shade.frag')
local function token_at(line, column)
  return vim.tbl_get(vim.lsp.semantic_tokens.get_at_pos(0, line, column) or {}, 1, 'type')
end
await('semantic tokens', function() return token_at(5, 0) == 'comment' and token_at(2, 37) == 'struct' end)
point('Light sun')
vim.lsp.buf.definition()
await('definition', function() return vim.fn.expand('%:t') == 'light.glsl' and vim.fn.line('.') == 1 end)
local symbols = listed(function(options) vim.lsp.buf.workspace_symbol('disc', options) end)
await('workspace symbols', function() return symbols[1].filename:find('disc.slang$') end)

-- HLSL and Slang, whose macros come from compile_commands.json.
edit('blur.hlsl')
await('HLSL', reports('`imaeg` is not declared'))
point('imaeg')
vim.lsp.buf.code_action({ apply = true })
await('a quick fix', function() return text_of('blur.hlsl'):find('= image%[') and #messages() == 0 end)

edit('disc.slang')
point('radius \\*')
vim.lsp.buf.hover()
await('hover', function()
  local window = vim.b.lsp_floating_preview
  return window and table.concat(vim.fn.getbufline(vim.fn.winbufnr(window), 1, '$')):find('float radius')
end)
point('area')
vim.lsp.buf.rename('size')
await('rename across modules', function() return text_of('shapes.slang'):find('float size') end)
vim.fn.append('$', 'float f(Disc disc) { return disc.')
await('Slang', reports('expected a name, found the end of the file'))
local client = vim.lsp.get_clients({ bufnr = 0 })[1]
local place = { textDocument = vim.lsp.util.make_text_document_params(), position = { line = 2, character = 33 } }
local offered = client:request_sync('textDocument/completion', place, 20000, 0).result
await('completion', function()
  return vim.deep_equal(vim.tbl_map(function(item) return item.label end, offered), { 'radius', 'size' })
end)
