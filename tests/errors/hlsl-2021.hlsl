// ps_6_0
template <typename T> T first(T value) { return value.x.missing; } // error X3018: missing => in `first<float>`
template <typename T> T add(T a, T b) { return a + b; }
template <typename T, int N> struct Array { T items[N]; };
template <typename T> struct Never;
template <typename A, typename B> struct Two {};
template <typename A> struct Two<A, int> {};
template <typename B> struct Two<int, B> {};
struct Later;
struct A { float x; };
struct B { float x; };
enum Colour { Red };
void paint(Colour colour) {}

struct Bad {
    uint wide : 33; // error X3020: 33 => from 1 to 32 bits
    float real : 3; // error X3082: real
    void operator+=(int more) {} // error X3000: += => does not allow
};
A operator+(A a, A b) { return a; } // error X3000: operator => only as a method
_Static_assert(sizeof(A) == 8, "A has two floats"); // error: sizeof => A has two floats
template <typename T> T add<T>(T a, T b); // error X3000: add => no partial specialisations

float4 main(float4 v : V) : SV_Target {
    first(v.x);
    add(v.x, v); // error X3013: add => two meanings
    Array<float> few; // error X3013: Array => argument 2
    Array<1, 2> number; // error X3013: Array => must be a type
    Array<float, v.x> variable; // error X3011: v.x => constant integer
    Never<int> never; // error X3004: Never => not defined
    Two<int, int> tie; // error X3067: Two => more than one specialisation
    Later later; // error X3004: Later => not defined
    A a = {1};
    B b = a; // error X3017: a; => needs the cast
    paint(1); // error X3013: paint => paint(enum Colour)
    sin<float>(1); // error X3013: sin => no template arguments
    for (int i = 0; i < 2; i++);
    v.x = i; // error X3004: i;
    v = v && v.x; // error X3019: v && => and(a, b)
    return v > 0 ? 1 : 2; // error X3019: v > 0 => select(condition, a, b)
}
