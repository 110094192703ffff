// The compilers before 2012 leave such a sample in its branch, where today's refuses `[branch]`.
//+     if (b0)
//+ [branch] if (b1)
ps_3_0
dcl_texcoord v0
dcl_2d s0
mov r0, v0
if b0
  add r1, v0, v0
  texld r0, r1, s0
endif
if b1
  texld r1, v0, s0
  mul r0, r0, r1
endif
mov oC0, r0
