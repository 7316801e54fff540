var counts = {};
for (var i = 1; i < 3000; i++) {
  var word = (i * 7919 % 1009).toString(36).replace(/[0-9]+/g, "x").toUpperCase();
  counts[word] = (counts[word] || 0) + Math.floor(Math.sqrt(i));
}
var rows = Object.keys(counts).sort().map(function (word) { return [word, counts[word]]; });
try {
  JSON.parse(JSON.stringify(rows).slice(1));
} catch (error) {
  print(error.name, JSON.stringify(rows));
}
