/* Loads each library in turn, most likely at the same address, and lets it sleep. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		void (*enter)(void) = library ? (void (*)(void))dlsym(library, "enter") : NULL;

		if (!enter) {
			fprintf(stderr, "%s\n", dlerror());
			return 1;
		}
		enter();
		dlclose(library);
	}
	return 0;
}
