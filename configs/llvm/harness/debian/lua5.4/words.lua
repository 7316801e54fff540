-- Prints the commonest words of a text, each with the word that most often follows it.

local Word = {}
Word.__index = Word

function Word.__lt(a, b)
  if a.count ~= b.count then return a.count > b.count end
  return a.text < b.text
end

function Word:follower()
  local best, most = "", 0
  for text, count in pairs(self.followers) do
    if count > most or (count == most and text < best) then best, most = text, count end
  end
  return best
end

local function words(path)
  return coroutine.wrap(function()
    for line in io.lines(path) do
      for text in line:lower():gmatch("%a+") do coroutine.yield(text) end
    end
  end)
end

local by_text, ranked, previous = {}, {}, nil
for text in words(arg[1]) do
  local word = by_text[text]
  if not word then
    word = setmetatable({ text = text, count = 0, followers = {} }, Word)
    by_text[text] = word
    table.insert(ranked, word)
  end
  word.count = word.count + 1
  if previous then previous.followers[text] = (previous.followers[text] or 0) + 1 end
  previous = word
end

table.sort(ranked)
for rank = 1, math.min(#ranked, 500) do
  local word = ranked[rank]
  local title = word.text:gsub("^%l", string.upper)
  print(("%3d %-12s %5d"):format(rank, title, word.count) .. " " .. word:follower())
end
