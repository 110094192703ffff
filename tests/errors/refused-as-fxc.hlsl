// ps_5_0
interface Shape { float area(); };
class Square : Shape { float side; float area() { return side * side; } };
Square square;
Shape grid[2][2]; // error X3119: grid
static Shape fixed = square; // error X3131: fixed
static Shape unset[2];

float4 main() : SV_Target
{
    Shape local[2][1]; // error X3119: local
    return 0XFF; // error X3000: XFF
}
