use std::io;

use super::*;

/// Serves files from memory, and records the calls.
#[derive(Default)]
struct Files {
    files: Vec<(&'static str, &'static [u8])>,
    calls: Vec<String>,
}

impl IncludeHandler for Files {
    fn open(&mut self, request: &IncludeRequest<'_>) -> io::Result<IncludedFile<'_>> {
        let found = self.files.iter().find(|file| file.0.as_bytes() == request.path);
        let &(name, text) = found.ok_or(io::ErrorKind::NotFound)?;
        self.calls.push(format!("open {name}"));
        Ok(IncludedFile::new(name, text))
    }

    fn close(&mut self) {
        self.calls.push("close".into());
    }
}

/// The tokens with single spaces between, and the messages' codes.
fn run(text: &[u8], files: &mut Files) -> (String, Vec<u16>) {
    let mut diagnostics = Diagnostics::default();
    let defines = [("GIVEN".into(), "1\n+2".into())];
    let input = Input {
        name: "main.hlsl",
        text,
        defines: &defines,
        includes: Some(files),
        ..Input::default()
    };
    let text = to_text(&mut SourceMap::default(), input, &mut diagnostics).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let lines = text.lines().filter(|line| !line.starts_with("#line"));
    let tokens: Vec<_> = lines.flat_map(str::split_whitespace).collect();
    (
        tokens.join(" "),
        diagnostics.iter().map(|diagnostic| diagnostic.code.number().unwrap_or(0)).collect(),
    )
}

#[test]
fn gives_the_tokens_that_fxc_gives() {
    for (source, expected) in [
        (
            "a/**/b+=1.f<<=.5e3h 1f 1.xx 09 1.#INF a::b",
            "a b += 1.f <<= .5e3h 1 f 1. xx 0 9 1.#INF a::b",
        ),
        ("GIVEN", "1 + 2"),
        ("#define A A+1\n#define B A 2\nA B", "A B"),
        ("#define f(x) x f\nf(1)", "f ( 1 )"),
        ("#define A B\n#define B A\nA\n#undef B\nA", "A B"),
        ("#define F(x) [x]\nF\n(1) F (2) F/**/(3)", "F ( 1 ) [ 2 ] F ( 3 )"),
        ("#define F(x) x\nF(F)(2) F({a,b})", "2 { a , b }"),
        ("#define C(a,b) a##b\n#define X 1\nC(X,2) C(+,=) C(a b,c d)", "12 += a bc d"),
        ("#define H(x) 0x##x\nH(ff) H(80) H(0f)", "0xff 0x80 0x0 f"),
        (
            "#define F(D) D##2D D##4x4 D##09 1e##D\nF(t) F(5)",
            "t2D t4x4 t09 1 et 52 D 54 x4 509 1e5",
        ),
        ("#define D 7\n#define G 2D\n#define F(a) t##a\nF(G) F(2D)", "t2D t2 7"),
        ("HLSL_VERSION D3DX_VERSION D3D10_COMPILER D3DX DIRECT3D", "0x2 0xa2f"),
        ("#define Q(a,b) a##::##b\nQ(x,y)", "x::y"),
        ("#define S(x) #x\n#define X 1\nS(X) S(a.b \"q\")", r#""1" "a.b \"q\"""#),
        ("#define F(x) x\nF(\n#if F(0)\na\n#else\nb\n#endif\n)", "b"),
        ("#if -1 < 0 || 0x100000001 != 1\na\n#elif defined GIVEN && 2*3 == 6\nb\n#endif", "b"),
        ("#if 0\n/*\n#endif\n*/ \"/*\" a \\\n#endif\n/**/ #else\nb\n#endif", "b"),
        ("// a \\\nb\nc", "c"),
        ("#line 20 \"f.h\"\n\n__LINE__ __FILE__", "21 \"f.h\""),
        ("a\r\n#define B \\\r\n b\r\nB\x1a", "a b"),
        ("#pragma pack_matrix(row_major)\na", "#pragma pack_matrix(row_major) a"),
    ] {
        assert_eq!(
            run(source.as_bytes(), &mut Files::default()),
            (expected.into(), vec![]),
            "{source}"
        );
    }
}

#[test]
fn refuses_with_the_codes_of_fxc() {
    for (source, code) in [
        ("/* a", 1001),
        ("\"a\nb", 1005),
        ("#if 1 << 2\n#endif", 1500),
        ("#define F() 1", 1500),
        ("#if 1", 1502),
        ("#pragma other it's \"a /* b\nc */", 3568),
        ("#if 1/0\n#endif", 1503),
        ("#warning a", 1504),
        ("#include \"none.h\"", 1507),
        ("#elif 1", 1508),
        ("#else", 1509),
        ("#endif", 1510),
        ("#define F(a,a) a", 1511),
        ("#if 0\n#else\n#elif 1\n#endif", 1513),
        ("#if 0\n#else\n#else\n#endif", 1514),
        ("#define F(a) a\nF(1", 1515),
        ("#define F(a,b) a\nF(1,)", 1516),
        ("#define F(a) a\n#if F\n#endif", 1518),
        ("#define A 1\n#define A 1\n#define A 2", 1519),
        ("#pragma warning(disable: 1519)\n#pragma once\n#define A 1\n#define A 2", 3568),
    ] {
        assert_eq!(run(source.as_bytes(), &mut Files::default()).1, [code], "{source}");
    }
}

#[test]
fn closes_every_file_that_it_opens() {
    let files = vec![
        ("guarded.h", b"// A\n#ifndef G\n#define G\ng\n#endif\n".as_slice()),
        ("tail.h", b"#ifndef T\n#define T\n#endif\nt"),
        ("broken.h", b"#error no"),
        ("outer.h", b"#include <broken.h>"),
    ];
    let mut files = Files { files, calls: Vec::new() };
    let twice = "#include \"guarded.h\"\n#include \"tail.h\"\n".repeat(2);
    let source = twice + "#undef G\n#include \"guarded.h\"";
    assert_eq!(run(source.as_bytes(), &mut files).0, "g t t g");
    assert_eq!(files.calls.iter().filter(|call| *call == "close").count(), 5);
    files.calls.clear();
    run(b"#include \"outer.h\"", &mut files);
    assert_eq!(files.calls, ["open outer.h", "open broken.h", "close", "close"]);
}

#[test]
fn reads_the_encodings_of_windows_editors() {
    let utf16: Vec<u8> = "\u{feff}a // é\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for text in [&utf16[..], b"\xef\xbb\xbfa b", b"a /* \xe9\x83\x5c */ b\0"] {
        assert_eq!(run(text, &mut Files::default()), ("a b".into(), vec![]));
    }
    assert_eq!(run(b"a // \x83\x5c\r\nb", &mut Files::default()), ("a".into(), vec![0]));
    assert_eq!(run(b"a // b\rc\r", &mut Files::default()), ("a".into(), vec![0]));
    assert_eq!(run(b"a // b\r", &mut Files::default()), ("a".into(), vec![]));
    assert_eq!(run(b"a\r#if 1\r#endif", &mut Files::default()), (String::new(), vec![0]));
    assert_eq!(run(&utf16[2..], &mut Files::default()), (String::new(), vec![0]));
}

#[test]
fn stops_at_its_limits() {
    let mut files = Files { files: vec![("self.h", b"#include \"self.h\"")], calls: Vec::new() };
    assert_eq!(run(b"#include \"self.h\"", &mut files).1, [1506]);
    let deep = format!("#if {}1\n#endif", "(".repeat(100_000));
    let doubling = format!("#define D(x) x x\n{}a{}", "D(".repeat(40), ")".repeat(40));
    for source in [deep, doubling] {
        assert_eq!(run(source.as_bytes(), &mut files), (String::new(), vec![0]));
    }
}
