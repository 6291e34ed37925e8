const crypto = require("crypto");
const http = require("http");

function answer(request, reply) {
  if (request.url === "/health") reply.end("done\n");
  else crypto.pbkdf2("secret", "salt", 8000, 32, "sha256", () => reply.end("done\n"));
}

http.createServer({ keepAliveTimeout: 0 }, answer).listen(8080, "127.0.0.1");
