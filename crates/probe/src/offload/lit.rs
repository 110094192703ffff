//! What LLVM's test runner reads in a file: its parts, its commands, and the conditions on it.

use std::collections::HashMap;

use crate::Result;

pub struct Test<'a> {
    text: &'a str,
    /// What `split-file` makes of it.
    parts: HashMap<&'a str, Part<'a>>,
}

#[derive(Clone, Copy)]
pub struct Part<'a> {
    /// The line of its header.
    pub line: usize,
    pub text: &'a str,
}

/// One `RUN` line.
#[derive(Debug, PartialEq)]
pub struct Command<'a> {
    /// Whether it starts with `not`.
    pub must_fail: bool,
    pub program: &'a str,
    pub arguments: Vec<&'a str>,
    /// The prefix of the lines that `FileCheck` holds its output to.
    pub check_prefix: Option<&'a str>,
}

/// Says whether a feature, such as `Vulkan` or `Int64`, is there.
pub type Features<'a> = &'a dyn Fn(&str) -> bool;

impl<'a> Test<'a> {
    pub fn new(text: &'a str) -> Test<'a> {
        let (mut parts, mut open, mut offset) = (HashMap::new(), None, 0);
        for (line, content) in (1..).zip(text.split_inclusive('\n').chain(["#--- "])) {
            if let Some(name) = content.strip_prefix("#--- ").or(content.strip_prefix("//--- ")) {
                if let Some((name, line, start)) = open {
                    parts.insert(name, Part { line, text: &text[start..offset] });
                }
                open = Some((name.trim(), line, offset + content.len()));
            }
            offset += content.len();
        }
        Test { text, parts }
    }

    /// By the path that a command gives it.
    pub fn part(&self, path: &str) -> Result<Part<'a>> {
        let found = self.parts.get(path.trim_start_matches("%t/"));
        found.copied().ok_or_else(|| format!("the file has no part `{path}`"))
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    fn directives(&self, keyword: &'a str) -> impl Iterator<Item = &'a str> {
        self.text.lines().filter_map(move |line| Some(line.split_once(keyword)?.1.trim()))
    }

    /// The first condition after `keyword` that has this truth.
    pub fn condition(&self, keyword: &'a str, truth: bool, has: Features) -> Option<&'a str> {
        let mut conditions =
            self.directives(keyword).flat_map(|list| list.split(',')).map(str::trim);
        conditions.find(|condition| is_met(condition, has) == truth)
    }

    pub fn commands(&self, has: Features) -> Result<Vec<Command<'a>>> {
        let (mut commands, mut words) = (Vec::new(), Vec::new());
        for line in self.directives("RUN:") {
            words.extend(line.trim_end_matches('\\').split_whitespace());
            if !line.ends_with('\\') {
                commands.push(Command::parse(&choose(&std::mem::take(&mut words), has))?);
            }
        }
        Ok(commands)
    }
}

/// Resolves each `%if CONDITION %{ ... %} %else %{ ... %}`.
fn choose<'a>(mut words: &[&'a str], has: Features) -> Vec<&'a str> {
    let (mut kept, mut was_met) = (Vec::new(), false);
    while let Some((&word, rest)) = words.split_first() {
        let place = |mark| rest.iter().position(|&it| it == mark);
        words = match (word, place("%{"), place("%}")) {
            ("%if" | "%else", Some(open), Some(close)) if open < close => {
                was_met =
                    if word == "%if" { is_met(&rest[..open].join(" "), has) } else { !was_met };
                kept.extend(rest[open + 1..close].iter().filter(|_| was_met));
                &rest[close + 1..]
            }
            _ => {
                kept.push(word);
                rest
            }
        };
    }
    kept
}

impl<'a> Command<'a> {
    fn parse(words: &[&'a str]) -> Result<Command<'a>> {
        let mut stages = words.split(|&word| word == "|");
        let first = stages.next().unwrap_or_default();
        let must_fail = first.first() == Some(&"not");
        let (&program, arguments) =
            first[usize::from(must_fail)..].split_first().ok_or("an empty command")?;
        let check_prefix = match stages.next() {
            None => None,
            Some(["FileCheck", "%s"]) => Some("CHECK"),
            Some(["FileCheck", "%s", "--check-prefix", prefix]) => Some(*prefix),
            Some(["FileCheck", "%s", option] | ["FileCheck", option, "%s"])
                if option.starts_with("--check-prefix") =>
            {
                option.split_once('=').map(|it| it.1)
            }
            Some(other) => return Err(format!("cannot pipe into `{}`", other.join(" "))),
        };
        let arguments = arguments.iter().copied().filter(|&it| it != "2>&1").collect();
        Ok(Command { must_fail, program, arguments, check_prefix })
    }
}

/// Evaluates names joined by `!`, `&&`, `||` and brackets.
fn is_met(condition: &str, has: Features) -> bool {
    let spaced = ["(", ")", "!", "&&", "||"]
        .iter()
        .fold(condition.to_owned(), |text, sign| text.replace(sign, &format!(" {sign} ")));
    // For each open bracket: whether an earlier alternative is met, whether this one is so far, and a pending `!`.
    let (mut outer, (mut any, mut all, mut is_negated)) = (Vec::new(), (false, true, false));
    for token in spaced.split_whitespace() {
        match token {
            "!" => is_negated ^= true,
            "&&" => {}
            "||" => (any, all) = (any || all, true),
            "(" => {
                outer.push((any, all, is_negated));
                (any, all, is_negated) = (false, true, false);
            }
            _ => {
                let mut truth = token == "*" || has(token);
                if token == ")" {
                    truth = any || all;
                    (any, all, is_negated) = outer.pop().unwrap_or_default();
                }
                all &= truth != std::mem::take(&mut is_negated);
            }
        }
    }
    any || all
}

#[cfg(test)]
mod tests {
    use super::*;

    fn has(name: &str) -> bool {
        matches!(name, "DXC" | "Vulkan")
    }

    #[test]
    fn conditions_have_the_precedence_of_c() {
        for (condition, truth) in [
            ("Clang && Metal || DXC", true),
            ("Clang && (Metal || DXC)", false),
            ("DXC && !(Metal || Vulkan)", false),
            ("!Clang&&Vulkan", true),
        ] {
            assert_eq!(is_met(condition, &has), truth, "{condition}");
        }
    }

    #[test]
    fn a_command_keeps_the_words_of_the_arms_that_are_taken() {
        let test = Test::new(
            "# RUN: not a %if Vulkan %{ b %} %else %{ c %} \\\n# RUN: d 2>&1 | FileCheck %s",
        );
        let command = Command {
            must_fail: true,
            program: "a",
            arguments: vec!["b", "d"],
            check_prefix: Some("CHECK"),
        };
        assert_eq!(test.commands(&has), Ok(vec![command]));
    }
}
