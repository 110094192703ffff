target datalayout = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%"struct.a<b>" = type { half, i64 }

@"\01?shared" = external addrspace(3) global [2 x i32], align 4
@pair = internal unnamed_addr constant %"struct.a<b>" { half 0xH3C00, i64 -9223372036854775808 }
@table = internal unnamed_addr constant [3 x float] [float 1.500000e+00, float 0x3FB99999A0000000, float 0x7FF8000000000000]

define float @main(i32 %count, <2 x float>) {
  %2 = alloca i32, align 4
  store i32 -1, i32* %2, align 4
  switch i32 %count, label %3 [
    i32 -1, label %10
  ]

; <label>:3                                       ; preds = %3, %1
  %4 = phi i32 [ 0, %1 ], [ %5, %3 ]
  %5 = add nsw i32 %4, 1
  %6 = getelementptr [2 x i32], [2 x i32] addrspace(3)* @"\01?shared", i32 0, i32 %4
  %7 = atomicrmw umax i32 addrspace(3)* %6, i32 %5 seq_cst
  %8 = cmpxchg i32 addrspace(3)* getelementptr inbounds ([2 x i32], [2 x i32] addrspace(3)* @"\01?shared", i32 0, i32 1), i32 %7, i32 1 seq_cst seq_cst
  %9 = extractvalue { i32, i1 } %8, 1
  br i1 %9, label %"the end", label %3, !dx.controlflow.hints !2

; <label>:10                                      ; preds = %1
  unreachable

"the end":                                        ; preds = %3
  %11 = load i32, i32* %2
  %12 = sitofp i32 %11 to float
  %13 = extractelement <2 x float> %0, i32 1
  %14 = insertelement <2 x float> %0, float %12, i32 0
  %15 = fdiv fast float %12, %13
  %16 = fcmp fast olt float %15, %13
  %17 = select i1 %16, float %15, float %13
  %18 = call float @dx.op.unary.f32(i32 1, float %17)
  ret float %18
}

; Function Attrs: nounwind readnone
declare float @dx.op.unary.f32(i32, float) #0

attributes #0 = { nounwind readnone }

!dx.entryPoints = !{!0}

!0 = !{float (i32, <2 x float>)* @main, !"a\22b", null, !1}
!1 = !{i32 8}
!2 = distinct !{!2, !"dx.controlflow.hints", i32 1}
