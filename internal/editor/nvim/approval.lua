-- Asks the user to approve a call. The window takes no keys, so nothing that
-- was meant for a buffer can answer it. Returns false if nobody could see it.
local channel, ticket, title, detail = ...
local api = vim.api
if #api.nvim_list_uis() == 0 or vim.fn.has('nvim-0.10') == 0 then
  return false
end

local answers = { BridgeAllow = 'once', BridgeAllowSession = 'session', BridgeDeny = 'refused' }
local timer = assert(vim.uv.new_timer())
---@type integer?
local window

---@param answer string
local function finish(answer)
  timer:close()
  if window then
    pcall(api.nvim_win_close, window, true)
    for command in pairs(answers) do
      api.nvim_del_user_command(command)
    end
  end
  pcall(vim.rpcnotify, channel, 'bridge', ticket, answer)
end

local function show()
  local buffer = api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden = 'wipe'
  api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split(detail, '\n'))
  vim.bo[buffer].modifiable = false
  window = api.nvim_open_win(buffer, false, {
    relative = 'editor', anchor = 'NE', row = 0, col = vim.o.columns, width = math.min(72, vim.o.columns - 2), height = 1,
    style = 'minimal', border = 'single', title = title, footer = ':BridgeAllow  :BridgeAllowSession  :BridgeDeny',
  })
  vim.wo[window].wrap = true
  api.nvim_win_set_height(window, api.nvim_win_text_height(window, {}).all)
  for command, answer in pairs(answers) do
    api.nvim_create_user_command(command, function()
      finish(answer)
    end, {})
  end
end

-- A question waits while another is up, and goes with its asker or its window.
timer:start(0, 100, vim.schedule_wrap(function()
  if timer:is_closing() then
    return
  elseif not api.nvim_get_chan_info(channel).id or (window and not api.nvim_win_is_valid(window)) then
    finish('refused')
  elseif not window and vim.fn.exists(':BridgeDeny') ~= 2 and vim.fn.getcmdwintype() == '' then
    show()
  end
end))
return true
