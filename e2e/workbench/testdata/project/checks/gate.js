const fs = require('node:fs');

exports.waits = function waits() { if (fs.existsSync('closed')) setTimeout(waits, 20); };
