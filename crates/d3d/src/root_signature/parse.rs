//! Parses the text language of root signatures.

use ferrofx_base::{Code, Diagnostic, DiagnosticPlace};

use super::*;
use crate::{Coded, Result};

#[doc(hidden)]
impl RootSignature {
    /// Parses and validates `text`. Errors have FXC's codes, and are reported at `place`.
    pub fn parse(text: &[u8], version: RootVersion, place: DiagnosticPlace) -> Result<Self> {
        let signature = Self::parse_model_6(text, version, place)?;
        let parameters = signature.parameters.iter().map(|it| it.visibility);
        let mut visibilities = parameters.chain(signature.samplers.iter().map(|it| it.visibility));
        if signature.flags.bits() >= RootFlags::LOCAL_ROOT_SIGNATURE.bits()
            || visibilities.any(|it| it > Visibility::Pixel)
        {
            let message = "in the root signature: a flag or a visibility needs shader model 6";
            return Err(Diagnostic::error(Code::RootSyntax, place, message));
        }
        Ok(signature)
    }

    /// The same, with the flags and stages that DXC adds.
    pub fn parse_model_6(
        text: &[u8],
        version: RootVersion,
        place: DiagnosticPlace,
    ) -> Result<Self> {
        let stray =
            |_| Diagnostic::error(Code::RootSyntax, place, "the root signature is not ASCII");
        let mut parser =
            Parser { token: "", rest: str::from_utf8(text).map_err(stray)?, version, place };
        parser.next();
        let signature = parser.signature()?;
        signature.validate(place)?;
        Ok(signature)
    }
}

struct Parser<'a> {
    /// A mark, or a run of anything else. Empty at the end.
    token: &'a str,
    rest: &'a str,
    version: RootVersion,
    place: DiagnosticPlace,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> &'a str {
        let rest = self.rest.trim_ascii_start();
        let ends = |byte: u8| matches!(byte, 0..=b' ' | b'(' | b')' | b',' | b'=' | b'|');
        let (token, rest) =
            rest.split_at(rest.bytes().position(ends).map_or(rest.len(), |len| len.max(1)));
        self.rest = rest;
        std::mem::replace(&mut self.token, token)
    }

    fn eat(&mut self, word: &str) -> bool {
        self.token.eq_ignore_ascii_case(word) && !self.next().is_empty()
    }

    fn error(&self, code: Code, message: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error(code, self.place, format!("in the root signature: {message}"))
    }

    fn unexpected(&self, token: &str, wanted: &str) -> Diagnostic {
        match token {
            "" => {
                self.error(Code::RootSyntax, format_args!("expected {wanted}, but the text ends"))
            }
            _ => self.error(Code::RootSyntax, format_args!("expected {wanted}, found `{token}`")),
        }
    }

    fn expect(&mut self, mark: &str) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.unexpected(self.token, &format!("`{mark}`"))) }
    }

    /// The next token, as `read` understands it.
    fn value<T>(&mut self, wanted: &str, read: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let token = self.next();
        read(token).ok_or_else(|| self.unexpected(token, wanted))
    }

    fn number(&mut self) -> Result<u32> {
        self.value("a whole number", |token| token.parse().ok())
    }

    fn number_or_all_ones(&mut self, word: &str) -> Result<u32> {
        if self.eat(word) { Ok(u32::MAX) } else { self.number() }
    }

    fn float(&mut self) -> Result<f32> {
        self.value("a number", |token| {
            let digits = token.strip_suffix(['f', 'F']).unwrap_or(token);
            digits.parse().ok().filter(|value: &f32| value.is_finite())
        })
    }

    fn named<T: Coded>(&mut self) -> Result<T> {
        let token = self.next();
        T::from_name(token).ok_or_else(|| self.unexpected(token, &format!("a {}", T::WHAT)))
    }

    fn flags<T: bitflags::Flags + Copy>(&mut self, allowed: T) -> Result<T> {
        let mut flags = T::empty();
        while !self.eat("0") {
            flags.insert(self.value("a flag or 0", |token| {
                T::from_name(&token.to_ascii_uppercase()).filter(|&flag| allowed.contains(flag))
            })?);
            if !self.eat("|") {
                break;
            }
        }
        Ok(flags)
    }

    fn descriptor_flags(
        &mut self,
        allowed: DescriptorFlags,
        code: Code,
    ) -> Result<DescriptorFlags> {
        match self.version {
            RootVersion::V1_0 => Err(self.error(code, "`flags` needs root signature version 1.1")),
            RootVersion::V1_1 => self.flags(allowed),
        }
    }

    fn signature(mut self) -> Result<RootSignature> {
        let (mut signature, mut has_flags) = (RootSignature::new(self.version), false);
        while !self.token.is_empty() {
            let word = self.next();
            match (word.to_ascii_lowercase().as_str(), RangeKind::from_name(word)) {
                ("rootflags", _) if has_flags => {
                    return Err(self.error(Code::RootRepeatedFlags, "`RootFlags` is given twice"));
                }
                ("rootflags", _) => {
                    self.expect("(")?;
                    (signature.flags, has_flags) = (self.flags(RootFlags::all())?, true);
                    self.expect(")")?;
                }
                ("rootconstants", _) => signature.parameters.push(self.constants()?),
                ("descriptortable", _) => signature.parameters.push(self.table()?),
                ("staticsampler", _) => signature.samplers.push(self.sampler()?),
                (_, Some(kind)) if kind != RangeKind::Sampler => {
                    signature.parameters.push(self.descriptor(kind)?);
                }
                _ => return Err(self.unexpected(word, "a root parameter or static sampler")),
            }
            if !self.token.is_empty() {
                self.expect(",")?;
            }
        }
        Ok(signature)
    }

    /// Reads a list in parentheses, and returns its register and space. `option` gets each other
    /// name, in lower case, and reads its value if it knows it.
    fn arguments(
        &mut self,
        kind: RangeKind,
        mut option: impl FnMut(&mut Self, &str) -> Result<bool>,
    ) -> Result<(u32, u32)> {
        let (mut register, mut space, mut seen) = (None, 0, Vec::new());
        self.expect("(")?;
        loop {
            let word = self.next();
            let mut name = word.to_ascii_lowercase();
            if let Some(number) = self.register(word, kind)? {
                (register, name) = (Some(number), "register".into());
            } else if !self.eat("=") {
                return Err(self.unexpected(word, "a register or an option"));
            } else if name == "space" {
                space = self.number()?;
            } else if !option(self, &name)? {
                return Err(
                    self.error(Code::RootSyntax, format_args!("there is no option `{word}` here"))
                );
            }
            if seen.contains(&name) {
                return Err(self.error(Code::RootSyntax, format_args!("`{name}` is given twice")));
            }
            seen.push(name);
            if !self.eat(",") {
                break;
            }
        }
        self.expect(")")?;
        let letter = kind.letter();
        let missing =
            || self.error(Code::RootMissingPart, format_args!("a `{letter}` register is missing"));
        Ok((register.ok_or_else(missing)?, space))
    }

    fn register(&self, word: &str, kind: RangeKind) -> Result<Option<u32>> {
        let number = word.strip_prefix(['b', 't', 'u', 's']).and_then(|digits| digits.parse().ok());
        if number.is_some() && !word.starts_with(kind.letter()) {
            let message =
                format!("a {} takes a `{}` register, not `{word}`", kind.name(), kind.letter());
            return Err(self.error(Code::RootWrongRegister, message));
        }
        Ok(number)
    }

    fn constants(&mut self) -> Result<Parameter> {
        let (mut count, mut visibility) = (None, Visibility::All);
        let (register, space) = self.arguments(RangeKind::Cbv, |parser, name| {
            match name {
                "num32bitconstants" => count = Some(parser.number()?),
                "visibility" => visibility = parser.named()?,
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        let missing =
            || self.error(Code::RootMissingPart, "`RootConstants` needs `num32BitConstants`");
        let kind = ParameterKind::Constants { register, space, count: count.ok_or_else(missing)? };
        Ok(Parameter { kind, visibility })
    }

    fn descriptor(&mut self, kind: RangeKind) -> Result<Parameter> {
        let (mut flags, mut visibility) = (DescriptorFlags::empty(), Visibility::All);
        let allowed = DescriptorFlags::all().data();
        let (register, space) = self.arguments(kind, |parser, name| {
            match name {
                "flags" => flags = parser.descriptor_flags(allowed, Code::RootDescriptorFlags)?,
                "visibility" => visibility = parser.named()?,
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        Ok(Parameter {
            kind: ParameterKind::Descriptor { kind, register, space, flags },
            visibility,
        })
    }

    fn table(&mut self) -> Result<Parameter> {
        let (mut ranges, mut visibility) = (Vec::new(), None);
        self.expect("(")?;
        loop {
            if visibility.is_none() && self.eat("visibility") {
                self.expect("=")?;
                visibility = Some(self.named()?);
            } else {
                ranges.push(self.range()?);
            }
            if !self.eat(",") {
                break;
            }
        }
        self.expect(")")?;
        let visibility = visibility.unwrap_or(Visibility::All);
        Ok(Parameter { kind: ParameterKind::Table(ranges), visibility })
    }

    fn range(&mut self) -> Result<Range> {
        let kind = self.named()?;
        let (mut count, mut offset, mut flags) = (1, Range::APPEND, DescriptorFlags::empty());
        let allowed = DescriptorFlags::all();
        let (register, space) = self.arguments(kind, |parser, name| {
            match name {
                "numdescriptors" => count = parser.number_or_all_ones("unbounded")?,
                "offset" => offset = parser.number_or_all_ones("DESCRIPTOR_RANGE_OFFSET_APPEND")?,
                "flags" => flags = parser.descriptor_flags(allowed, Code::RootRangeFlags)?,
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        Ok(Range { kind, count, register, space, flags, offset })
    }

    fn filter(&mut self) -> Result<u32> {
        self.value("a filter", |token| {
            let token = token.to_ascii_uppercase();
            let found =
                filters().find(|(_, [prefix, name])| token.strip_prefix(prefix) == Some(name));
            found.map(|(code, _)| code)
        })
    }

    fn sampler(&mut self) -> Result<StaticSampler> {
        let mut sampler = StaticSampler::default();
        let (register, space) = self.arguments(RangeKind::Sampler, |parser, name| {
            match name {
                "filter" => sampler.filter = parser.filter()?,
                "addressu" => sampler.address[0] = parser.named()?,
                "addressv" => sampler.address[1] = parser.named()?,
                "addressw" => sampler.address[2] = parser.named()?,
                "miplodbias" => sampler.mip_lod_bias = parser.float()?,
                "maxanisotropy" => sampler.max_anisotropy = parser.number()?,
                "comparisonfunc" => sampler.comparison = parser.named()?,
                "bordercolor" => sampler.border = parser.named()?,
                "minlod" => sampler.min_lod = parser.float()?,
                "maxlod" => sampler.max_lod = parser.float()?,
                "visibility" => sampler.visibility = parser.named()?,
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        Ok(StaticSampler { register, space, ..sampler })
    }
}
