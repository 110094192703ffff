#define G 7
