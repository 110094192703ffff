//+ atan2(input.texcoord.x, input.texcoord.y)
//+ fmod(input.texcoord.zx, float2(input.texcoord.w, 3))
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
dcl_temps 1
max r0.x, |v0.y|, |v0.x|
div r0.x, l(0x3f800000, 0x3f800000, 0x3f800000, 0x3f800000), r0.x
min r0.y, |v0.y|, |v0.x|
mul r0.x, r0.x, r0.y
mul r0.y, r0.x, r0.x
mad r0.z, r0.y, l(0x3caaae5f), l(0xbdae5a36)
mad r0.z, r0.y, r0.z, l(0x3e3876e2)
mad r0.z, r0.y, r0.z, l(0xbea91d04)
mad r0.y, r0.y, r0.z, l(0x3f7ff738)
mul r0.z, r0.y, r0.x
mad r0.z, r0.z, l(0xc0000000), l(0x3fc90fdb)
lt r0.w, |v0.y|, |v0.x|
and r0.z, r0.w, r0.z
mad r0.x, r0.x, r0.y, r0.z
lt r0.y, v0.y, -v0.y
and r0.y, r0.y, l(0xc0490fdb)
add r0.x, r0.y, r0.x
min r0.y, v0.y, v0.x
lt r0.y, r0.y, -r0.y
max r0.z, v0.y, v0.x
ge r0.z, r0.z, -r0.z
and r0.y, r0.z, r0.y
movc o0.x, r0.y, -r0.x, r0.x
mul r0.x, v0.z, v0.y
ge r0.x, r0.x, -r0.x
movc r0.x, r0.x, v0.z, -v0.z
div r0.y, l(0x3f800000, 0x3f800000, 0x3f800000, 0x3f800000), r0.x
mul r0.y, r0.y, v0.y
frc r0.y, r0.y
mul o0.w, r0.y, r0.x
div r0.x, v0.z, v0.w
ge r0.y, r0.x, -r0.x
frc r0.x, |r0.x|
movc r0.x, r0.y, r0.x, -r0.x
mul o0.y, r0.x, v0.w
mul r0.x, v0.x, l(0x3eaaaaab)
ge r0.y, r0.x, -r0.x
frc r0.x, |r0.x|
movc r0.x, r0.y, r0.x, -r0.x
mul o0.z, r0.x, l(0x40400000)
ret
