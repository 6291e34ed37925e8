require "socket"

server = TCPServer.new("127.0.0.1", 9000)
puts 0
$stdout.flush
loop do
  connection = server.accept
  connection.gets("\r\n\r\n")
  deadline = Time.now + 0.25
  (1..2000).sum { |n| n * n } while Time.now < deadline
  connection.write("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 5\r\n\r\ndone\n")
  connection.close
end
