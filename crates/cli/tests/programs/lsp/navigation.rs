//! Definitions, references and symbols.

use serde_json::{Value, json};

use super::{Editor, strings};

impl Editor {
    #[track_caller]
    fn places(&mut self, method: &str, pattern: &str) -> Vec<String> {
        let found = self.ask(method, "a.hlsl", pattern);
        found
            .as_array()
            .into_iter()
            .flatten()
            .map(|it| self.show(&it["uri"], &it["range"]))
            .collect()
    }
}

const HEADER: &str = "float gain;
#define LOUD(x) (x * gain)
#define DECLARE(name) float name; float name##_scale;
float twice(float x);";

#[test]
fn names_lead_through_macros_and_includes() {
    let other = "#include \"lib.hlsli\"\nfloat g() { return gain; }";
    let mut editor =
        Editor::new(&[("lib.hlsli", HEADER), ("other.hlsl", other), ("apart.hlsl", "float gain;")]);
    editor.set(
        "a.hlsl",
        "#include \"lib.hlsli\"
        DECLARE(fog)
        float twice(float x) { return x * 2; }
        float twice(int2 x) { return 2; }
        float f(float level) { { float gain = 1; level += gain; }
            return LOUD(level) + twice(fog) + twice(int2(1, 1)) + fog_scale + gain; }
        #ifdef LOUD
        #else
        float g() { return gain; }
        #endif",
    );
    for (pattern, wanted) in [
        ("\"lib.|hlsli\"", "lib.hlsli:1 "),
        ("+ |gain;", "lib.hlsli:1 gain"),
        ("+= gain|;", "a.hlsl:5 gain"),
        ("|LOUD(level)", "lib.hlsli:2 LOUD"),
        ("#ifdef |LOUD", "lib.hlsli:2 LOUD"),
        ("LOUD(|level)", "a.hlsl:5 level"),
        ("|twice(fog)", "a.hlsl:3 twice"),
        ("|twice(int2(", "a.hlsl:4 twice"),
        ("twice(|fog)", "a.hlsl:2 fog"),
        ("|fog_scale", "a.hlsl:2 DECLARE(fog)"),
        ("return |gain", "lib.hlsli:1 gain"),
    ] {
        assert_eq!(editor.places("definition", pattern), [wanted], "{pattern}");
    }
    assert_eq!(
        editor.places("references", "+ |gain;"),
        [
            "a.hlsl:6 gain",
            "a.hlsl:9 gain",
            "lib.hlsli:1 gain",
            "lib.hlsli:2 gain",
            "other.hlsl:2 gain"
        ]
    );
    assert_eq!(
        editor.places("references", "|twice(fog)"),
        ["a.hlsl:3 twice", "a.hlsl:6 twice", "lib.hlsli:4 twice"]
    );
    assert_eq!(
        editor.places("references", "|LOUD(level)"),
        ["a.hlsl:6 LOUD", "a.hlsl:7 LOUD", "lib.hlsli:2 LOUD"]
    );
    assert_eq!(
        editor.ask("documentHighlight", "a.hlsl", "float |level").as_array().unwrap().len(),
        3
    );
    let mut params = editor.at("a.hlsl", "twice(|fog)");
    params["context"]["includeDeclaration"] = false.into();
    assert_eq!(editor.client.ask("textDocument/references", params).as_array().unwrap().len(), 1);
}

#[test]
fn the_newer_dialects_names_lead_home() {
    let mut editor = Editor::on(
        "namespace a { enum class E { X };
            enum F { X2, Y }; }
        template <typename T> struct Box {
            T item;
            T get() { return item; } };
        template <typename T> T unused(T value) { T copy = value; return copy; }
        struct Bits { uint low : 4; static const int N = 1; int twice(); };
        int Bits::twice() { return low * N; }
        int f(Box<int> box, Bits bits) { return box.get() + box.item + (int)a::E::X + a::Y + bits.low + bits.twice(); }",
    );
    editor.expect("a.hlsl", &[]);
    for (pattern, wanted) in [
        ("|Box<int>", "3 Box"),
        ("box.|get", "5 get"),
        ("box.|item", "4 item"),
        ("|T item", "3 T"),
        ("|T copy", "6 T"),
        ("return |copy", "6 copy"),
        ("(int)|a::", "1 a"),
        ("a::|E::X", "1 E"),
        ("E::|X", "1 X"),
        ("a::|Y", "2 Y"),
        ("bits.|low", "7 low"),
        ("low * |N", "7 N"),
        ("bits.|twice", "8 twice"),
        ("|Bits::twice", "7 Bits"),
    ] {
        assert_eq!(editor.places("definition", pattern), [format!("a.hlsl:{wanted}")], "{pattern}");
    }
}

fn outline(symbols: &Value) -> String {
    let describe = |it: &Value| match outline(&it["children"]) {
        children if children.is_empty() => it["name"].as_str().unwrap().to_owned(),
        children => format!("{}({children})", it["name"].as_str().unwrap()),
    };
    Vec::from_iter(symbols.as_array().into_iter().flatten().map(describe)).join(" ")
}

#[test]
fn symbols_are_listed_for_a_file_and_for_the_workspace() {
    let capabilities = json!({ "textDocument": { "documentSymbol": { "hierarchicalDocumentSymbolSupport": true } } });
    let files =
        [("lib.hlsli", HEADER), ("far/b.hlsl", "Unknown lightScale(Other x) { return x; }")];
    let mut editor = Editor::with(&files, json!({ "capabilities": capabilities }));
    let main = "[earlydepthstencil]\nfloat4 main(float2 uv : UV) : SV_Target { float local = uv.; return 1; }";
    editor.set("a.hlsl", &format!("#include \"lib.hlsli\"\n#define N 2\nstruct Light {{ float range; float f() {{ return 1; }} }};
        cbuffer Frame {{ float a, b; }}\nnamespace n {{ typedef int I; }}\n{main}\ntechnique11 T {{ pass P {{ }} }}"));
    let symbols = editor.ask("documentSymbol", "a.hlsl", "");
    assert_eq!(outline(&symbols), "N Light(range f) Frame(a b) n(I) main T(P)");
    assert_eq!(
        editor.show(&editor.uri("a.hlsl").into(), &symbols[4]["range"]),
        format!("a.hlsl:6 {main}")
    );
    assert_eq!(
        strings(&editor.client.ask("workspace/symbol", json!({ "query": "LIGHT" })), "name"),
        ["Light", "lightScale"]
    );
    assert_eq!(
        strings(&editor.client.ask("workspace/symbol", json!({ "query": "twc" })), "name"),
        ["twice"]
    );
}
