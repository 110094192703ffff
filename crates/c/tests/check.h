/* What the C tests share. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int failures;

#define CHECK(condition) \
    ((condition) ? (void)0 : (void)(++failures, printf("%s:%d: %s\n", __FILE__, __LINE__, #condition)))

#define CHECK_EQUAL(actual, expected) check_equal(__FILE__, __LINE__, #actual, (unsigned)(actual), (unsigned)(expected))

static inline void check_equal(const char *file, int line, const char *what, unsigned actual, unsigned expected)
{
    if (actual != expected)
    {
        ++failures;
        printf("%s:%d: %s is %#x, not %#x\n", file, line, what, actual, expected);
    }
}

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
