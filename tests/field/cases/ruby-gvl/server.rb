require "socket"

def named(name, &work)
  Thread.new do
    Thread.current.name = name
    work.call
  end
end

named("reporter") { loop { (1..1000).sum { |n| n * n } } }
named("responder") do
  connection = TCPServer.new("127.0.0.1", 8080).accept
  while connection.gets
    2.times { sleep 0.002 }
    connection.write("done\n")
  end
end.join
