//! The debug information of DXIL, as its listing shows it.

use ferrofx::container::{self, Tag};
use ferrofx::dxc::Pdb;
use ferrofx::{CompileFlags, Options, Source};

const SHADER: &str = include_str!("../../../../tests/cases/debugged.hlsl");

fn compile(profile: &str, text: &str, flags: CompileFlags) -> Vec<u8> {
    let options = Options::new(profile).unwrap().flags(flags);
    ferrofx::compile(Source::new("a.hlsl", text).define("N", "1"), &options).unwrap().value
}

fn code(container: &[u8]) -> &[u8] {
    container::chunks(container).unwrap().into_iter().find(|it| it.tag == Tag::DXIL).unwrap().data
}

struct Listing(String);

impl Listing {
    fn of(container: &[u8]) -> Listing {
        Listing(ferrofx::disassemble(container, &Default::default()).unwrap())
    }

    #[track_caller]
    fn line(&self, parts: &[&str]) -> &str {
        let found = self.0.lines().find(|line| parts.iter().all(|part| line.contains(part)));
        found.unwrap_or_else(|| panic!("no line has {parts:?} in\n{}", self.0))
    }

    /// The definition of the node that follows `label` in `line`.
    #[track_caller]
    fn node(&self, line: &str, label: &str) -> &str {
        let after = line.split_once(&format!("{label} !")).expect(line).1;
        let number = after.split(|it: char| !it.is_ascii_digit()).next().unwrap();
        self.0.lines().find(|it| it.starts_with(&format!("!{number} = "))).unwrap()
    }
}

#[test]
fn debug_information_changes_no_code() {
    for flags in [CompileFlags::empty(), CompileFlags::SKIP_OPTIMIZATION] {
        let [plain, described] =
            [flags, flags | CompileFlags::DEBUG].map(|it| compile("ps_6_0", SHADER, it));
        assert_eq!(code(&plain), code(&described));
        let pdb = Pdb::read(&described).unwrap();
        assert_eq!(pdb.sources, [("a.hlsl".into(), SHADER.into())]);
        assert!(pdb.arguments.contains(&("D".into(), "N=1".into())));
        ferrofx::Shader::from_bytecode(&described).unwrap();
    }
}

#[test]
fn an_instruction_has_its_line_and_its_call() {
    let listing = Listing::of(&compile("ps_6_0", SHADER, CompileFlags::DEBUG));
    let place = listing.node(listing.line(&["; line:7 col:12", "; Sqrt"]), "!dbg");
    assert!(listing.node(place, "scope:").contains("name: \"shade\""));
    assert!(
        listing.node(place, "inlinedAt:").contains("distinct !DILocation(line: 16, column: 16")
    );
}

#[test]
fn variables_have_their_values() {
    let flags = CompileFlags::DEBUG | CompileFlags::SKIP_OPTIMIZATION;
    let listing = Listing::of(&compile("ps_6_0", SHADER, flags));
    listing.line(&["metadata float 2.500000e-01", "var:\"sum\" !DIExpression() func:\"main\""]);
    listing.line(&[
        "metadata float 3.000000e+00",
        "var:\"turn\" !DIExpression(DW_OP_bit_piece, 64, 32)",
    ]);
    let product = listing.line(&["; Dot3"]).split_whitespace().next().unwrap();
    listing.line(&[&format!("metadata float {product},"), "var:\"facing\"", "func:\"shade\""]);
    let second_lane =
        listing.line(&["dbg.declare", "var:\"taps\" !DIExpression(DW_OP_bit_piece, 32, 32)"]);
    assert!(listing.node(second_lane, "!dx.dbg.varlayout").ends_with("!{i32 32, i32 64, i32 3}"));
    listing.line(&["@dx.nothing.a", "; line:13 "]);
}

#[test]
fn a_library_has_lines_in_each_function_and_obeys_line_directives() {
    let text = "export float a(float x) { return sin(x); }\nexport float b(float x) {\n#line 70 \"b.h\"\nreturn cos(x); }";
    let listing = Listing::of(&compile("lib_6_3", text, CompileFlags::DEBUG));
    listing.line(&["; line:1 ", "; Sin"]);
    let scope =
        listing.node(listing.node(listing.line(&["; line:70 ", "; Cos"]), "!dbg"), "scope:");
    assert!(listing.node(scope, "file:").contains("filename: \"b.h\""));
}
