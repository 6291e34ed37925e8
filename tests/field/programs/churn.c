/* churn HEAP_MIB BATCH_KIB PAUSE_MS: keeps a heap, and fills and frees one more batch over and
 * over. */
#include "field.h"
#include <sys/mman.h>

__attribute__((noinline)) static char *fill(size_t size)
{
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (size_t at = 0; at < size; at += 4096)
		pages[at] = 1;
	return pages;
}

int main(int argc, char **argv)
{
	size_t batch = number(argv[2]) << 10;

	for (fill(number(argv[1]) << 20);; pause_ms(argv[3])) {
		double start = now_ms();

		munmap(fill(batch), batch);
		print_wait(start);
	}
}
