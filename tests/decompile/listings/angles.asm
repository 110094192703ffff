//+ acos(input.texcoord.x), asin(input.texcoord.y)
//+ atan(input.texcoord.z)
//+ sign(input.texcoord.w)
//
// Input signature:
//
// Name                 Index   Mask Register SysValue  Format   Used
// -------------------- ----- ------ -------- -------- ------- ------
// TEXCOORD                 0   xyzw        0     NONE   float   xyzw
//
//
// Output signature:
//
// Name                 Index   Mask Register SysValue  Format   Used
// -------------------- ----- ------ -------- -------- ------- ------
// SV_Target                0   xyzw        0   TARGET   float   xyzw
//
ps_5_0
dcl_globalFlags refactoringAllowed
dcl_input_ps linear v0.xyzw
dcl_output o0.xyzw
dcl_temps 2
max r0.x, |v0.z|, l(0x3f800000)
div r0.x, l(0x3f800000, 0x3f800000, 0x3f800000, 0x3f800000), r0.x
min r0.y, |v0.z|, l(0x3f800000)
mul r0.x, r0.x, r0.y
mul r0.y, r0.x, r0.x
mad r0.z, r0.y, l(0x3caaae5f), l(0xbdae5a36)
mad r0.z, r0.y, r0.z, l(0x3e3876e2)
mad r0.z, r0.y, r0.z, l(0xbea91d04)
mad r0.y, r0.y, r0.z, l(0x3f7ff738)
mul r0.z, r0.y, r0.x
mad r0.z, r0.z, l(0xc0000000), l(0x3fc90fdb)
lt r0.w, l(0x3f800000), |v0.z|
and r0.z, r0.w, r0.z
mad r0.x, r0.x, r0.y, r0.z
min r0.y, v0.z, l(0x3f800000)
lt r0.y, r0.y, -r0.y
movc o0.z, r0.y, -r0.x, r0.x
lt r0.x, l(0x00000000), v0.w
lt r0.y, v0.w, l(0x00000000)
iadd r0.x, -r0.x, r0.y
itof o0.w, r0.x
lt r0.xy, v0.xyxx, -v0.xyxx
mad r0.zw, |v0.xxxy|, l(0x00000000, 0x00000000, 0xbc996e30, 0xbc996e30), l(0x00000000, 0x00000000, 0x3d981627, 0x3d981627)
mad r0.zw, r0.zzzw, |v0.xxxy|, l(0x00000000, 0x00000000, 0xbe593484, 0xbe593484)
mad r0.zw, r0.zzzw, |v0.xxxy|, l(0x00000000, 0x00000000, 0x3fc90da4, 0x3fc90da4)
add r1.xy, -|v0.xyxx|, l(0x3f800000, 0x3f800000, 0x00000000, 0x00000000)
sqrt r1.xy, r1.xyxx
mul r1.zw, r0.zzzw, r1.xxxy
mad r1.zw, r1.zzzw, l(0x00000000, 0x00000000, 0xc0000000, 0xc0000000), l(0x00000000, 0x00000000, 0x40490fdb, 0x40490fdb)
and r0.xy, r0.xyxx, r1.zwzz
mad r0.y, r0.w, r1.y, r0.y
mad o0.x, r0.z, r1.x, r0.x
add o0.y, -r0.y, l(0x3fc90fdb)
ret
