build/greet: src/main.c src/greet.c src/greet.h
	mkdir -p build
	$(CC) -o $@ src/main.c src/greet.c

.PHONY: test clean

test: build/greet
	test "$$(build/greet world)" = "hello, world"
	@echo "1 passed, 0 failed"

clean:
	rm -rf build
