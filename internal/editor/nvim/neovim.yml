# What selene may take for granted: LuaJIT's Lua 5.1, and Neovim's one global.
base: lua51
globals:
  vim:
    any: true
