// An index is rounded after it is scaled, so a fraction counts.
//+ c1[(int)round(input.color * 255)]
vs_3_0
def c0, 255, 0, 0, 0
dcl_color v0
dcl_position o0
mul r0.x, v0.x, c0.x
mova a0.x, r0.x
mov o0, c1[a0.x]
