//+     u0[0].values[
//
// Input signature:
//
// no Input
//
// Output signature:
//
// no Output
cs_5_0
dcl_globalFlags refactoringAllowed
dcl_constantbuffer CB0[1], immediateIndexed
dcl_uav_structured u0, 16
dcl_temps 1
dcl_thread_group 1, 1, 1
and r0.x, cb0[0].x, l(12)
store_structured u0.x, l(0), r0.x, l(1)
ret
