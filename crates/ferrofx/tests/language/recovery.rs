//! One compile reports every error, in order, and one mistake gives few messages.

use ferrofx::{Message, Severity};

use crate::{compile, files};

fn errors(text: &str) -> Vec<Message> {
    let messages = compile(text).map_or_else(|error| error.messages, |output| output.messages);
    messages.into_iter().filter(|message| message.severity == Severity::Error).collect()
}

fn line(message: &Message) -> u32 {
    message.location.as_ref().unwrap().line
}

#[test]
fn errors_of_all_stages_come_in_the_order_of_the_source() {
    let found =
        errors("// ps_5_0\nfloat a = b;\nfloat c = ;\n#nonsense\nfloat d = e;\nfloat f g;\n");
    let found: Vec<_> = found.iter().map(|error| (line(error), error.code.unwrap())).collect();
    assert_eq!(found, [(2, 3004), (3, 3000), (4, 1504), (5, 3004), (6, 3000)]);
}

#[test]
fn an_error_that_fxc_finds_after_parsing_is_not_the_first() {
    let found = errors("// ps_5_0\nhalf a;\nfloat b = ;\n");
    assert_eq!(found.iter().map(|error| error.code.unwrap()).collect::<Vec<_>>(), [3000, 3650]);
}

#[test]
fn nothing_follows_a_fatal_error_of_the_preprocessor() {
    for fatal in ["#error stop", "#include \"missing.h\""] {
        let text = format!(
            "// ps_5_0\nfloat a = ;\nfloat f() {{ float3 v = float2(1, 2)\n{fatal}\n.xyy; }}\nT b = c;"
        );
        assert_eq!(errors(&text).iter().map(line).collect::<Vec<_>>(), [2, 4], "{fatal}");
    }
}

#[test]
fn an_error_in_a_macro_has_notes_for_its_definitions() {
    let macros = "// ps_5_0\n#define INNER(x) BODY\n#define OUTER INNER(v)\nfloat main(float2 v : V) : SV_Target {\n";
    // The parser's, the checker's, and one of lowering's.
    for body in ["x + *", "x.z", "x[2]"] {
        let found = errors(&(macros.replace("BODY", body) + "return OUTER * 2; }"));
        let [error] = &found[..] else { panic!("{body}: {found:?}") };
        assert_eq!(
            (line(error), error.notes.iter().map(line).collect()),
            (5, vec![3, 2]),
            "{body}"
        );
        assert!(!error.to_string().contains('\n'));
    }
    assert_eq!(errors(&format!("{macros}return v.z; }}"))[0].notes, []);
}

#[test]
fn one_missing_token_gives_few_errors() {
    let (mut broken, mut reported) = (0, 0);
    for (path, text) in files("effects", "fx") {
        let body = text.find('\n').unwrap();
        let marks = text.match_indices(['{', '}', '(', ')', ';', ',', '=', '<', '>']);
        for (at, _) in marks.filter(|&(at, _)| at > body).step_by(3) {
            let count = errors(&format!("{} {}", &text[..at], &text[at + 1..])).len();
            assert!(count <= 8, "{}: {count} errors without byte {at}", path.display());
            (broken, reported) = (broken + usize::from(count > 0), reported + count);
        }
    }
    assert!(broken > 100 && reported * 2 < broken * 3, "{reported} errors in {broken} files");
}
