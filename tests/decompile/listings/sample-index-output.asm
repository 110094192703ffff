//+ SV_Position
//~ Today's FXC refuses this output, which nothing reads.
//
// Output signature:
//
// Name                 Index   Mask Register SysValue  Format   Used
// -------------------- ----- ------ -------- -------- ------- ------
// SV_Position              0   xyzw        0      POS   float   xyzw
// SV_SampleIndex           0   x           1   SAMPLE    uint
//
vs_4_1
dcl_output_siv o0.xyzw, position
mov o0.xyzw, l(0,0,0,1.000000)
ret
