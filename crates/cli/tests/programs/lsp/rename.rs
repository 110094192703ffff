//! A rename is whole, or is refused.

use super::Editor;

impl Editor {
    /// The files that change, each after its name, or why none does.
    #[track_caller]
    fn rename(&mut self, pattern: &str, new: &str) -> Result<String, String> {
        let mut params = self.at("a.hlsl", pattern);
        params["newName"] = new.into();
        let id = self.client.send_request("textDocument/rename", params);
        let response = self.client.response(id);
        let changes = response["result"]["changes"]
            .as_object()
            .ok_or_else(|| response["error"]["message"].to_string())?;
        let apply = |(uri, edits): (&String, &serde_json::Value)| {
            let (name, mut text) = self.file(uri);
            for edit in edits.as_array().unwrap().iter().rev() {
                text.replace_range(
                    self.bytes(&text, &edit["range"]),
                    edit["newText"].as_str().unwrap(),
                );
            }
            format!("{name}: {text}")
        };
        Ok(Vec::from_iter(changes.iter().map(apply)).join("\n"))
    }
}

/// `@` stands for each `old` that must change.
#[test]
fn every_use_changes_and_nothing_else() {
    let cases = [
        "float |@; // old\nstruct S { float old; }; float f(S s, float x : old) { { float old = 1; } return @ + s.old; }",
        "struct S { float |@; float f() { return @; } }; struct T { float old; };\n#define GET(s) s.@\nfloat f(S s, T t) { return GET(s) + t.old; }",
        "float @(float x); float old(int2 x) { return 1; } float f() { return |@(1.0); } float @(float x) { return x; }",
        "#if A\nhalf @;\n#else\nfloat |@;\n#endif\nfloat f() {\n#if A\nreturn @ * 2;\n#endif\nreturn @; }",
        "struct S { float |@; }; struct T { float old; };\n#if A\nfloat f(S s, T t) { return s.@ + t.old; }\n#endif",
        "#if A\nstruct S { half @; };\n#else\nstruct S { float |@; };\n#endif\n#if A\nstruct T { int old; };\n#endif",
        "float f(float |@) {\n#if A\n@ *= 2;\n#endif\nreturn @; }\n#if A\nfloat g(float old) { return old; }\n#endif",
        "#if A\nhalf f(half @)\n#else\nfloat f(float |@)\n#endif\n{ return @; }",
        "#ifndef @\n#define |@ 2\n#endif\n#define TWICE (@ * 2)\n#if defined(@) && @ > 1\nfloat x[@];\n#endif\n#undef @",
        "#define F(|@) (@ + 1)\n#define G(old) old",
        "struct |@ { int x; }; template <class T> T f(@ a) { @ b = (@)0; return b.x; } StructuredBuffer<@> s;",
        "namespace |@ { int x; } namespace @ { int y; } int f() { return @::x + @::y; }",
        "enum class A { |@ }; enum class B { old }; int f() { return (int)A::@ + (int)B::old; }",
        "float |@() : SV_TessFactor { return 1; }\n[patchconstantfunc(\"@\")] void f() {}",
        "texture |@; sampler s = sampler_state { Texture = <@>; }; technique T { pass { } }",
        "float4 |@() : COLOR { return 1; } technique T { pass { PixelShader = compile ps_2_0 @(); } }",
        "interface I { float |@(); }; class A : I { float @() { return 1; } }; float f(I i, A a) { return i.@() + a.@(); }",
        "float |@, $old, éold; template <class T> T f() { return @ + $old + éold; }",
        "float f() { float |@ = 1; return max(@, ; }",
    ];
    let mut editor = Editor::new(&[]);
    for case in cases {
        let marked = case.replace('@', "old");
        editor.set("a.hlsl", &marked.replace('|', ""));
        assert_eq!(
            editor.rename(&marked, "fresh"),
            Ok(format!("a.hlsl: {}", case.replace('|', "").replace('@', "fresh")))
        );
    }
}

#[test]
fn other_sources_change_too_whether_open_or_not() {
    let user = "#include \"lib.h\"\nfloat f() { return gain; }";
    let mut editor = Editor::new(&[
        ("lib.h", "float gain;"),
        ("b.hlsl", user),
        ("c.hlsl", ""),
        ("d.hlsl", "float gain;"),
    ]);
    editor.set("a.hlsl", user);
    editor.set("c.hlsl", user);
    let user = user.replace("gain", "level");
    assert_eq!(
        editor.rename("|gain", "level"),
        Ok(format!("a.hlsl: {user}\nb.hlsl: {user}\nc.hlsl: {user}\nlib.h: float level;"))
    );
    editor.edit("c.hlsl", "f()", "f(float level)");
    assert!(editor.rename("|gain", "level").unwrap_err().contains("c.hlsl"));
    editor.set("c.hlsl", "#include \"lib.h\"\nfloat level;");
    assert!(editor.rename("|gain", "level").unwrap_err().contains("c.hlsl"));
}

#[test]
fn a_use_behind_an_inactive_include_stops_a_rename() {
    let mut editor = Editor::new(&[("fog.h", "float fog() { return gain; }")]);
    editor.set("a.hlsl", "float gain, other;\n#if FOG\n#include \"fog.h\"\n#endif");
    assert!(editor.rename("|gain", "level").unwrap_err().contains("line 1 of fog.h"));
    assert!(editor.rename("|other", "level").is_ok());
}

#[test]
fn what_cannot_be_renamed_whole_is_refused() {
    let cases = [
        ("float f() { return |sin(1); }", "fresh", "built in"),
        ("|float3 x;", "fresh", "built in"),
        ("float f(float2 p) { return p.|x; }", "fresh", "built in"),
        ("int x = |__LINE__;", "fresh", "defined by the compiler"),
        ("float |x;", "2x", "not a name"),
        ("float |x;", "", "not a name"),
        ("float |x;", "float4", "word of the language"),
        ("float |f() { return 1; }", "lerp", "intrinsic"),
        ("#define M 1\nfloat |x;", "M", "is a macro"),
        ("float |x; float y;", "y", "already used"),
        ("float f(float |x) { float y = 1; return y; }", "y", "already used"),
        ("float y; float f(float |x) { return x + y; }", "y", "would mean something else"),
        ("float f(float |x) { return length(x); }", "length", "would mean something else"),
        ("float y; float f(float |x) {\n#if A\nx += y;\n#endif\nreturn x; }", "y", "already used"),
        ("#define |M 1\nfloat y;", "y", "already used"),
        (
            "#define USE x\nfloat f(float |x) { return USE; } float g(float x) { return USE; }",
            "y",
            "another declaration",
        ),
        (
            "#define GET(n) n##_a\nfloat |x_a; float f() { return GET(x); }",
            "y",
            "would mean something else",
        ),
        ("#define MAKE(n) float n##_a;\nMAKE(x) float f() { return |x_a; }", "y", "a macro makes"),
        (
            "float |f(int x) { return 1; } float f(float x) { return 1; }\n#if A\nfloat y = f(z);\n#endif",
            "g",
            "another declaration",
        ),
        ("struct S { float |x; };\n#if A\nfloat y = unknown().x;\n#endif", "y2", "no known type"),
    ];
    let mut editor = Editor::new(&[]);
    for (text, new, why) in cases {
        editor.set("a.hlsl", &text.replace('|', ""));
        let answer = editor.rename(text, new);
        assert!(answer.as_ref().is_err_and(|it| it.contains(why)), "{text}: {answer:?}");
    }
    editor.project.write("shaders.toml", "[[shader]]\nfile = 'a.hlsl'\nprofile = 'ps_5_0'");
    editor.set("a.hlsl", "float4 main() : SV_Target { return abs(1); }");
    assert!(editor.rename("|main", "shade").unwrap_err().contains("shaders.toml"));
    let range = editor.ask("prepareRename", "a.hlsl", "ma|in");
    assert_eq!(editor.show(&editor.uri("a.hlsl").into(), &range), "a.hlsl:1 main");
    let id = editor.client.send_request("textDocument/prepareRename", editor.at("a.hlsl", "|abs"));
    assert_eq!(editor.client.response(id)["error"]["message"], "`abs` is built in");
}
