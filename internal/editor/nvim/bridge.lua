-- bridge's side inside Neovim. It returns one function, which takes the name of
-- an entry of M and its argument as JSON, and gives JSON.
-- It runs from Neovim 0.7 on. The language servers of one before 0.11 are not used.
local api, fn, uv = vim.api, vim.fn, vim.uv or vim.loop
local modern = fn.has('nvim-0.11') == 1
local M = {}

---@type table<integer, number> when we loaded a buffer that the user had not
local loaded_at = {}
---@type table<integer, {tick: integer, at: number}> when a buffer's text was first seen, and when diagnostics last came
local seen, pushed = {}, {}
---@type table<string, integer> each file's time of change, as the language servers know it
local known = {}

---@return number
local function now_ms()
  return uv.hrtime() / 1e6
end

---@param code string
---@param message string
---@param hint string
local function fail(code, message, hint)
  -- selene: allow(incorrect_standard_library_use)
  error({ fault = { code = code, message = message, hint = hint } })
end

-- Buffers

---@param buf integer
---@return string? path the real path of the file in the buffer
local function path_of(buf)
  local name = api.nvim_buf_get_name(buf)
  if vim.bo[buf].buftype == '' and name:sub(1, 1) == '/' then
    return uv.fs_realpath(name) or name
  end
end

---@param wanted fun(buf: integer): boolean
---@param describe fun(buf: integer): any
---@return any[]
local function collect(wanted, describe)
  local found = {}
  for _, buf in ipairs(vim.tbl_filter(wanted, api.nvim_list_bufs())) do
    found[#found + 1] = describe(buf)
  end
  return found
end

---@param buf integer
---@return boolean
local function is_unsaved(buf)
  return api.nvim_buf_is_loaded(buf) and vim.bo[buf].modified and path_of(buf) ~= nil
end

---@return integer
local function count_bytes()
  return fn.wordcount().bytes
end

---@param buf integer
---@return table
local function snapshot(buf)
  local options = vim.bo[buf]
  local line_break = options.fileformat == 'dos' and '\r\n' or '\n'
  local text = table.concat(api.nvim_buf_get_lines(buf, 0, -1, true), line_break)
  -- Only the count of bytes tells an empty buffer from one empty line.
  if options.endofline and (text ~= '' or api.nvim_buf_call(buf, count_bytes) > 0) then
    text = text .. line_break
  end
  return { path = path_of(buf), text = text, revision = api.nvim_buf_get_changedtick(buf), unsaved = options.modified }
end

---Reloads a buffer whose file has changed, unless that would lose the user's work.
---@param buf integer
local function refresh(buf)
  if not vim.bo[buf].modified and uv.fs_stat(api.nvim_buf_get_name(buf)) then
    local autoread = vim.bo[buf].autoread
    vim.bo[buf].autoread = true
    vim.cmd('silent! checktime ' .. buf)
    if autoread == nil then
      api.nvim_buf_call(buf, function()
        vim.cmd('set autoread<')
      end)
    else
      vim.bo[buf].autoread = autoread
    end
  end
end

---@param path string
---@return integer buf
local function load_file(path)
  -- This finds a buffer that was opened through a link too.
  local buf = fn.bufadd(path)
  if api.nvim_buf_is_loaded(buf) then
    refresh(buf)
  else
    -- A swap file would make the user's other Neovims ask about a file that nobody has opened.
    vim.bo[buf].swapfile = false
    vim.cmd('silent! call bufload(' .. buf .. ')')
    loaded_at[buf] = now_ms()
    api.nvim_create_autocmd('BufWinEnter', {
      buffer = buf,
      once = true,
      callback = function()
        loaded_at[buf] = nil
        vim.cmd('silent! set swapfile<')
      end,
    })
  end
  return buf
end

function M.folder()
  return fn.getcwd()
end

function M.wildignore()
  return vim.opt.wildignore:get()
end

function M.unsaved()
  return collect(is_unsaved, path_of)
end

function M.unsaved_text()
  return collect(is_unsaved, snapshot)
end

---@param paths string[]
function M.open(paths)
  return vim.tbl_map(snapshot, vim.tbl_map(load_file, paths))
end

-- What the user sees

---@param place integer[] as getpos gives it
---@param after boolean whether to step past the character there
---@return {line: integer, character: integer}
local function position(place, after)
  local line = fn.getline(place[2])
  local before = fn.strchars(line:sub(1, place[3] - 1))
  return { line = place[2] - 1, character = math.min(before + (after and 1 or 0), fn.strchars(line)) }
end

---Stands in for getregion, and takes a block for the text between its corners.
---@param visual string
---@param first integer[]
---@param last integer[]
---@return table selection
---@return string text
local function plain_region(visual, first, last)
  if first[2] > last[2] or (first[2] == last[2] and first[3] > last[3]) then
    first, last = last, first
  end
  local lines = fn.getline(first[2], last[2])
  if visual == 'V' then
    first[3], last[3] = 1, #lines[#lines] + 1
  end
  local start, finish = position(first, false), position(last, true)
  lines[#lines] = fn.strcharpart(lines[#lines], 0, finish.character)
  lines[1] = fn.strcharpart(lines[1], start.character)
  return { start = start, ['end'] = finish }, table.concat(lines, '\n')
end

---@param mode string
---@param anchor integer[] one end of the selection, as getpos gives it
---@param head integer[] the other
---@return table
local function view(mode, anchor, head)
  local cursor = position(fn.getpos('.'), false)
  local shown = {
    path = path_of(api.nvim_get_current_buf()),
    language = vim.bo.filetype,
    cursor = cursor,
    selection = { start = cursor, ['end'] = cursor },
    firstVisible = fn.line('w0') - 1,
    lastVisible = fn.line('w$') - 1,
  }
  local visual = ({ v = 'v', V = 'V', ['\22'] = '\22', s = 'v', S = 'V', ['\19'] = '\22' })[mode]
  if visual and not modern then
    shown.selection, shown.selectedText = plain_region(visual, anchor, head)
  elseif visual then
    local kind = { type = visual }
    local parts = fn.getregionpos(anchor, head, kind)
    local first, last = parts[1][1], parts[#parts][2]
    local line = fn.getline(last[2])
    -- The end names its character's last byte, and an empty line has column 0.
    first[3], last[3] = math.max(first[3], 1), line == '' and 1 or math.max(1, math.min(last[3], #line))
    last[3] = last[3] + (line == '' and 0 or vim.str_utf_start(line, last[3]))
    shown.selection = { start = position(first, false), ['end'] = position(last, true) }
    shown.selectedText = table.concat(fn.getregion(anchor, head, kind), '\n')
  end
  return shown
end

---Leaving a window ends its selection. That still counts while the cursor has not moved from it.
---@return table
local function view_left_behind()
  local first, last, cursor = fn.getpos("'<"), fn.getpos("'>"), fn.getpos('.')
  local function at(mark)
    return mark[2] == cursor[2] and (mark[3] == cursor[3] or fn.visualmode() == 'V')
  end
  return view((at(first) or at(last)) and last[2] <= fn.line('$') and fn.visualmode() or 'n', first, last)
end

---@param buf integer
---@return boolean whether it is a file, or text that is yet to be saved as one
local function holds_user_text(buf)
  return path_of(buf) ~= nil or (api.nvim_buf_get_name(buf) == '' and vim.bo[buf].buftype == '' and vim.bo[buf].modified)
end

function M.state()
  local current = api.nvim_get_current_win()
  local state = { unsaved = M.unsaved() }
  for _, win in ipairs({ current, fn.win_getid(fn.winnr('#')), unpack(api.nvim_tabpage_list_wins(0)) }) do
    if not state.active and win ~= 0 and holds_user_text(api.nvim_win_get_buf(win)) then
      state.active = win == current and view(fn.mode(), fn.getpos('v'), fn.getpos('.')) or api.nvim_win_call(win, view_left_behind)
    end
  end
  state.tabs = collect(function(buf)
    return vim.bo[buf].buflisted
  end, path_of)
  state.terminals = collect(function(buf)
    return vim.bo[buf].buftype == 'terminal'
  end, function(buf)
    return { name = api.nvim_buf_get_name(buf):match(':([^:]*)$'), active = buf == api.nvim_get_current_buf() }
  end)
  return state
end

-- Edits

---@param buf integer
local function end_undo_step(buf)
  vim.bo[buf].undolevels = vim.bo[buf].undolevels
end

---Writes a buffer as it is: no formatter runs first, and no final line break is added.
---@param path string
function M.save(path)
  local buf = fn.bufadd(path)
  local fix = vim.bo[buf].fixendofline
  vim.bo[buf].fixendofline = false
  local ok, failure = pcall(api.nvim_buf_call, buf, function()
    vim.cmd('silent noautocmd write')
    vim.cmd('silent! doautocmd <nomodeline> BufWritePost')
  end)
  vim.bo[buf].fixendofline = fix
  if not ok then
    fail('failed', tostring(failure):match('E%d+:[^\n]*') or tostring(failure), '')
  end
  return snapshot(buf)
end

---@param request {deadline: number, changes: table[]}
function M.apply(request)
  local seconds, microseconds = uv.gettimeofday()
  if seconds * 1000 + microseconds / 1000 > request.deadline then
    fail('editor_busy', 'Neovim got to the edit too late', 'Nothing was changed. Try again.')
  end
  for _, change in ipairs(request.changes) do
    change.buf = load_file(change.path)
    if api.nvim_buf_get_changedtick(change.buf) ~= change.revision then
      fail('stale', change.path .. ' changed while the edit was prepared', 'Nothing was changed. Try again.')
    elseif not vim.bo[change.buf].modifiable or vim.bo[change.buf].readonly then
      fail('denied', change.path .. ' is read-only in Neovim', 'Nothing was changed. Ask the user.')
    end
  end
  return vim.tbl_map(function(change)
    local buf = change.buf
    end_undo_step(buf)
    for _, hunk in ipairs(change.hunks) do
      for i, line in ipairs(vim.bo[buf].fileformat == 'dos' and hunk.lines or {}) do
        hunk.lines[i] = line:gsub('\r$', '')
      end
      api.nvim_buf_set_lines(buf, hunk.from, hunk.to, true, hunk.lines)
    end
    if vim.bo[buf].endofline ~= change.finalBreak then
      vim.bo[buf].endofline, vim.bo[buf].modified = change.finalBreak, true
    end
    end_undo_step(buf)
    -- The user must be able to find it, to undo or to save.
    vim.bo[buf].buflisted = true
    return snapshot(buf)
  end, request.changes)
end

-- Language servers

---@param filter table?
---@return vim.lsp.Client[]
local function clients(filter)
  return modern and package.loaded['vim.lsp'] and vim.lsp.get_clients(filter) or {}
end

---@param request {files: {path: string, at: integer, gone: boolean}[], all: boolean, started: integer, load: string[]}
function M.sync(request)
  local created, changed, deleted = 1, 2, 3
  local events, missing = {}, request.all and vim.deepcopy(known) or {}
  local function tell(path, kind)
    events[#events + 1] = { uri = vim.uri_from_fname(path), type = kind }
  end
  for _, file in ipairs(request.files) do
    missing[file.path] = file.gone or nil
    if not file.gone and file.at ~= known[file.path] then
      if known[file.path] or file.at >= request.started then
        tell(file.path, known[file.path] and changed or created)
      end
      known[file.path] = file.at
    end
  end
  for path in pairs(missing) do
    known[path] = nil
    if not uv.fs_stat(path) then
      tell(path, deleted)
    end
  end
  for _, buf in ipairs(#events > 0 and collect(api.nvim_buf_is_loaded, tonumber) or {}) do
    local path = path_of(buf)
    if path and loaded_at[buf] and not vim.bo[buf].modified and not uv.fs_stat(path) then
      api.nvim_buf_delete(buf, {})
    elseif path then
      refresh(buf)
    end
  end
  for _, client in ipairs(#events > 0 and clients() or {}) do
    client:notify('workspace/didChangeWatchedFiles', { changes = events })
    if client.config.filetypes and vim.list_contains(client.config.filetypes, 'typescript') then
      vim.tbl_map(load_file, request.load)
    end
  end
end

---@param filetype string
---@return boolean whether the user's configuration may start a client for it
local function configured(filetype)
  for name in pairs(package.loaded['vim.lsp'] and vim.lsp._enabled_configs or {}) do
    if vim.list_contains((vim.lsp.config[name] or {}).filetypes or { filetype }, filetype) then
      return true
    end
  end
  return filetype ~= '' and #api.nvim_get_autocmds({ event = 'FileType', pattern = filetype }) > 0
end

---@param path string
function M.clients(path)
  local buf = load_file(path)
  local attached = clients({ bufnr = buf, _uninitialized = true })
  -- A configuration may take a moment to find its root before it starts a client.
  local starting = modern and #attached == 0 and now_ms() - (loaded_at[buf] or -math.huge) < 1000 and configured(vim.bo[buf].filetype)
  local found = {}
  for _, client in ipairs(attached) do
    starting = starting or (not client.initialized and not client:is_stopped())
    if client.initialized then
      local capabilities = vim.tbl_extend('force', vim.empty_dict(), client.server_capabilities)
      for capability, method in pairs({ diagnosticProvider = 'diagnostic', documentFormattingProvider = 'formatting' }) do
        capabilities[capability] = client:supports_method('textDocument/' .. method, buf)
      end
      local name, loading = client.name, next(client.progress.pending) ~= nil
      found[#found + 1] = { id = client.id, name = name, unit = client.offset_encoding, capabilities = capabilities, loading = loading }
    end
  end
  return { starting = starting, clients = found }
end

local function fail_as_stopped()
  fail('failed', 'the language server in Neovim has stopped', 'Ask the user to restart it.')
end

---@param request {client: integer}
---@return vim.lsp.Client
local function client_of(request)
  return vim.lsp.get_client_by_id(request.client) or fail_as_stopped()
end

---Sends a request, and later notifies the caller of the answer.
---@param request {client: integer, path: string, method: string, params: table, channel: integer, ticket: integer}
---@param finish? fun(result: any): any
function M.request(request, finish)
  local client, buf = client_of(request), fn.bufadd(request.path)
  if request.params.textDocument and vim.uri_to_fname(request.params.textDocument.uri) == request.path then
    request.params.textDocument.uri = vim.uri_from_bufnr(buf)
  end
  -- What was typed in other buffers is otherwise held back for a moment.
  pcall(function()
    require('vim.lsp._changetracking').flush(client)
  end)
  local function answer(refusal, result)
    local reply = { result = finish and finish(result) or result or vim.NIL }
    reply.refusal = refusal and { code = refusal.code, message = refusal.message }
    pcall(vim.rpcnotify, request.channel, 'bridge', request.ticket, vim.json.encode(reply))
  end
  if not client:request(request.method, request.params, answer, buf) then
    fail_as_stopped()
  end
end

---Runs a command, and collects the edits that it asks for.
---@param request table
function M.run(request)
  local handlers, edits = client_of(request).handlers, {}
  local apply, rename = handlers['workspace/applyEdit'], handlers['_typescript.rename']
  -- After a refactoring, TypeScript would have the user name what it has extracted.
  handlers['_typescript.rename'] = function()
    return vim.NIL
  end
  handlers['workspace/applyEdit'] = function(_, params)
    edits[#edits + 1] = params.edit
    return { applied = true }
  end
  M.request(request, function()
    handlers['workspace/applyEdit'], handlers['_typescript.rename'] = apply, rename
    return edits
  end)
end

-- Diagnostics

api.nvim_create_autocmd('DiagnosticChanged', {
  group = api.nvim_create_augroup('session-bridge-' .. uv.hrtime(), {}),
  callback = function(event)
    pushed[event.buf] = api.nvim_buf_is_valid(event.buf) and { tick = api.nvim_buf_get_changedtick(event.buf), at = now_ms() } or nil
  end,
})

---@param path string
function M.pushes(path)
  local buf = fn.bufadd(path)
  local tick, push = api.nvim_buf_get_changedtick(buf), pushed[buf] or { at = 0 }
  if not seen[buf] or seen[buf].tick ~= tick then
    seen[buf] = { tick = tick, at = now_ms() }
  end
  return { sinceChange = now_ms() - seen[buf].at, current = push.tick == tick, sincePush = now_ms() - push.at }
end

---@param path string
function M.problems(path)
  local problems, namespaces = {}, vim.diagnostic.get_namespaces()
  for _, d in ipairs(vim.diagnostic.get(path ~= '' and fn.bufadd(path) or nil)) do
    local client = clients({ id = tonumber(namespaces[d.namespace].name:match('%.lsp%.[^.]+%.(%d+)')) or -1 })[1]
    local original = client and d.user_data and d.user_data.lsp
    local range = { start = { line = d.lnum, character = d.col }, ['end'] = { line = d.end_lnum, character = d.end_col } }
    problems[#problems + 1] = {
      path = api.nvim_buf_is_valid(d.bufnr) and path_of(d.bufnr) or nil,
      owner = client and client.name,
      unit = original and client.offset_encoding or 'utf-8',
      diagnostic = original or { range = range, severity = d.severity, message = d.message, source = d.source, code = d.code },
    }
  end
  return problems
end

---Drops empty lists, which an older Neovim would write as objects.
---@param value any
---@return any
local function without_empty(value)
  if modern or type(value) ~= 'table' then
    return value
  end
  return next(value) and vim.tbl_map(without_empty, value) or nil
end

return function(name, argument)
  local ok, result = pcall(M[name], vim.json.decode(argument))
  if not ok and type(result) ~= 'table' then
    error(result, 0)
  end
  return vim.json.encode(ok and { result = without_empty(result) or vim.NIL } or result)
end
