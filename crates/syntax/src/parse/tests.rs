use ferrofx_base::limits;

use super::*;
use crate::ast::*;

fn run(text: &str) -> Result<Ast, Vec<u16>> {
    let mut diagnostics = Diagnostics::default();
    let input = Input { text: text.as_bytes(), ..Input::default() };
    let ast = parse(&mut SourceMap::default(), input, &mut diagnostics);
    (!ast.has_errors).then_some(ast).ok_or_else(|| {
        diagnostics.iter().map(|diagnostic| diagnostic.code.number().unwrap_or(0)).collect()
    })
}

fn shape(ast: &Ast, id: ExprId) -> String {
    let of = |id| shape(ast, id);
    match ast[id].kind {
        ExprKind::Name(name) => ast.names.name(name).into(),
        ExprKind::Unary(op, operand) => format!("({op:?} {})", of(operand)),
        ExprKind::Binary(op, left, right) => format!("({op:?} {} {})", of(left), of(right)),
        ExprKind::Assign { target, value, .. } => format!("(= {} {})", of(target), of(value)),
        ExprKind::Comma(left, right) => format!("(, {} {})", of(left), of(right)),
        ExprKind::Cast { operand, .. } => format!("(cast {})", of(operand)),
        ExprKind::Member(operand, _) => format!("(. {})", of(operand)),
        ExprKind::Construct(..) => "new".into(),
        ExprKind::Conditional { condition, then, otherwise } => {
            format!("(? {} {} {})", of(condition), of(then), of(otherwise))
        }
        other => format!("{other:?}"),
    }
}

#[test]
fn groups_operators_and_tells_casts_from_values() {
    for (source, expected) in [
        ("a - b - c * -d.x", "(Subtract (Subtract a b) (Multiply c (Negate (. d))))"),
        ("a = b += c, d", "(, (= a (= b c)) d)"),
        ("a ? b = c : d ? e : f || g", "(? a (= b c) (? d e (Or f g)))"),
        ("(a + b).x++ & c == d", "(BitAnd (PostIncrement (. (Add a b))) (Equal c d))"),
        ("(T) - a + (N::U) - b", "(Add (cast (Negate a)) (cast (Negate b)))"),
        ("float T; (T) - a", "(Subtract T a)"),
        ("{ float float2; } (float2) - a", "(cast (Negate a))"),
        ("(vector<int, 1 + 1>(a) - b)", "(Subtract new b)"),
        ("0x10u + 017 + 1.5h", "(Add (Add Int(16, Unsigned) Int(15, Unsigned)) Float(1.5, Half))"),
    ] {
        let text =
            format!("typedef int T; namespace N {{ struct U {{}}; }} void f() {{ {source}; }}");
        let ast = run(&text).expect(source);
        assert_eq!(shape(&ast, ast.exprs.ids().last().expect(source)), expected);
    }
}

#[test]
fn takes_what_fxc_takes() {
    for source in [
        "FLOAT a; Matrix b; DWORD c; TEXTURE d; unsigned int3 e; texture2D<float> f;",
        "void f(sample float a, float sample) { float precise, Vector; precise = sample; }",
        "interface I { void f(); }; class C : I { void f() {} static int b; }; int C::b = 1;",
        "float a : register(ps, c1[2]) : FOO <string s = \"a\" \"b\";> = 1;",
        "SamplerState s[2] { { a = point; }, { b[0] = <c>; } };",
        "Technique { PASS { VertexShader = compile vs_2_0 f(1); SetFoo(); X = asm { a }; } }",
        "typedef volatile float V; void f() { vector<int, 2>(1, 2).x + 1; }",
        "namespace A { typedef int T; } namespace A { T x; } ::A::T y;",
    ] {
        assert_eq!(run(source).err(), None, "{source}");
    }
}

#[test]
fn refuses_with_the_codes_of_fxc_and_goes_on() {
    for (source, codes) in [
        ("void f() { int a = ; int b[1] = { , }; c d; } e f;", &[3000, 3000, 3000, 3000][..]),
        ("void f() { a + b = c; }", &[3000]),
        ("int a;\x1a int b;", &[3000]),
        ("void f() { (unknown)1; }", &[3004]),
        ("void f() { switch (1) { case 1: } }", &[3000]),
        ("void f() { if (a) {", &[3000]),
        ("float float4;", &[3003]),
        ("typedef int dword;", &[3003]),
        ("struct S {}; S S() {}", &[3003]),
        ("static cbuffer B {}", &[3048]),
        ("const const float a;", &[3048]),
        ("unsigned float a;", &[3085]),
        ("int a = 99999999999999999999;", &[1004]),
        ("ConstantBuffer<S> a;", &[3000]),
    ] {
        assert_eq!(run(source).err().as_deref(), Some(codes), "{source}");
    }
}

#[test]
fn chains_are_free_and_nesting_is_bounded_on_a_small_stack() {
    let test = || {
        let wrap = |open: &str, middle: &str, close: &str, count: usize| {
            run(&format!("void f() {{ {}{middle}{}; }}", open.repeat(count), close.repeat(count)))
        };
        for (open, close) in [("(", " + a)"), ("a ? a : ", ""), ("if (a) a; else ", "")] {
            assert!(wrap(open, "a", close, 10_000).is_ok(), "{open}");
        }
        for (open, middle, close) in [
            ("f(", "a", ")"),
            ("- ", "a", ""),
            ("", "a", ".x"),
            ("a = ", "a", ""),
            ("if (a) {", "a;", "}"),
            ("for (;;) ", "a", ""),
            ("struct {", "int a", ";} a"),
        ] {
            assert!(wrap(open, middle, close, limits::NESTING / 3).is_ok(), "{open}");
            assert_eq!(wrap(open, middle, close, 10_000).err(), Some(vec![0]), "{open}");
        }
    };
    // Unoptimised frames are several times as large.
    let stack = if cfg!(debug_assertions) { 1024 << 10 } else { 256 << 10 };
    std::thread::Builder::new().stack_size(stack).spawn(test).unwrap().join().unwrap();
}
