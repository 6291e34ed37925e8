/* Threads that parse orders and book them under one lock. It is also a load for the compiler. */
#include <chrono>
#include <future>
#include <map>
#include <mutex>
#include <regex>
#include <sstream>
#include <thread>

using namespace std::chrono;

static std::mutex lock;
static std::map<std::string, long> book;

static void take_order(long number)
{
	std::ostringstream line;
	std::smatch parts;

	line << "item" << number % 977 << " x " << number;

	std::string text = line.str();

	if (!std::regex_match(text, parts, std::regex("(\\w+) x (\\d+)")))
		throw std::runtime_error(text);

	std::lock_guard<std::mutex> held(lock);

	book[parts[1]] += std::stol(parts[2]);
	if (number % 100 == 0)
		std::this_thread::sleep_for(milliseconds(1));
}

int main(int, char **arguments)
{
	auto end = steady_clock::now() + seconds(std::stoi(arguments[1]));
	std::vector<std::future<void> > clerks;

	for (int i = 0; i < 4; i++)
		clerks.push_back(std::async(std::launch::async, [end] {
			for (long number = 0; steady_clock::now() < end; number++)
				take_order(number);
		}));
}
