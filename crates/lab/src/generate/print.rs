//! A program as HLSL.

use super::evaluate::PRIME;
use super::program::*;

/// The inputs are rounded and clamped, so that the arbitrary constants of another harness are safe too.
pub fn hlsl(program: &Program) -> String {
    let mut printer = Printer { program, text: String::new(), depth: 0 };
    printer.globals();
    for (index, function) in program.functions.iter().enumerate() {
        let parameters = function.parameters.iter().map(|&id| {
            let mode = match program.variables[id].storage {
                Storage::Out => "out ",
                Storage::InOut => "inout ",
                _ => "",
            };
            format!("{mode}{}", printer.variable(id))
        });
        let parameters = join(parameters);
        let result = match program.is_2021 {
            true => "template <typename Result> Result".into(),
            false => printer.type_name(function.result.ty),
        };
        printer.line(&format!("{result} f{index}({parameters})"));
        printer.block(&function.body, &format!("return {};", printer.expr(&function.result)));
    }
    printer.line("void run()");
    printer.block(&program.entry, "");
    const SMALL: &str = "clamp(floor(ints[#]), -8, 8)";
    let start =
        "v0 = clamp(floor(floats[0] * 2), -8, 8) / 2; v1 = clamp(floor(floats[1] * 2), -8, 8) / 2;";
    let (head, integers, end) = match program.dialect {
        Dialect::Vertex3 => {
            ("float4 main(inout float4 position : POSITION) : COLOR", SMALL, "return sum;".into())
        }
        Dialect::Pixel3 => ("float4 main() : SV_Target", SMALL, "return sum;".into()),
        Dialect::Pixel5 => {
            ("float4 main() : SV_Target", "ints[#]", format!("return sum % {PRIME}u;"))
        }
        Dialect::Compute5 | Dialect::Compute6 => (
            "    [numthreads(1, 1, 1)]\nvoid main()",
            "ints[#]",
            format!("result[0] = sum % {PRIME}u;"),
        ),
    };
    let [first, second] = ["0", "1"].map(|index| integers.replace('#', index));
    printer.line(&format!(
        "{head}\n{{\n    {start}\n    v2 = {first}; v3 = {second};\n    run();\n    {end}\n}}"
    ));
    printer.text
}

fn join(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn swizzle(lanes: impl Iterator<Item = usize>) -> String {
    lanes.map(|lane| ['x', 'y', 'z', 'w'][lane]).collect()
}

struct Printer<'a> {
    program: &'a Program,
    text: String,
    depth: usize,
}

impl Printer<'_> {
    fn line(&mut self, line: &str) {
        self.text += &format!("{}{line}\n", "    ".repeat(self.depth));
    }

    fn globals(&mut self) {
        let is_legacy = self.program.dialect.is_legacy();
        self.line(&format!(
            "float4 floats[2] : register(c0);\n{} ints[2] : register(c2);",
            if is_legacy { "float4" } else { "int4" }
        ));
        self.line(if is_legacy { "static float4 sum = 0;" } else { "static uint4 sum = 0;" });
        if self.program.is_2021 {
            self.line("template <typename T> T same(T value) { return value; }");
        }
        if self.program.dialect.is_compute() {
            self.line("RWStructuredBuffer<float4> result : register(u0);");
        }
        for (index, aggregate) in self.program.aggregates.iter().enumerate() {
            if let Aggregate::Struct(fields) = aggregate {
                let fields = fields
                    .iter()
                    .enumerate()
                    .map(|(at, &ty)| format!("{}; ", self.declaration(ty, &format!("m{at}"))));
                self.line(&format!("struct S{index} {{ {}}};", fields.collect::<String>()));
            }
        }
        for (id, variable) in self.program.variables.iter().enumerate() {
            match variable.storage {
                _ if id < INPUTS => self.line(&format!("static {};", self.variable(id))),
                Storage::Static => self.line(&format!("static {};", self.variable(id))),
                Storage::GroupShared => self.line(&format!("groupshared {};", self.variable(id))),
                Storage::Buffer => {
                    let element = self.type_name(self.program.parts(variable.ty)[0]);
                    self.line(&format!("RWStructuredBuffer<{element}> v{id} : register(u1);"));
                }
                _ => {}
            }
        }
    }

    fn type_name(&self, ty: Type) -> String {
        match ty {
            Type::Vector(scalar, 1) => format!("{scalar:?}").to_lowercase(),
            Type::Vector(scalar, lanes) => format!("{scalar:?}{lanes}").to_lowercase(),
            Type::Matrix(rows, columns) => format!("float{rows}x{columns}"),
            Type::Aggregate(index) => format!("S{index}"),
        }
    }

    fn declaration(&self, ty: Type, name: &str) -> String {
        if let Type::Aggregate(index) = ty
            && let Aggregate::Array(element, length) = self.program.aggregates[index]
        {
            return self.declaration(element, &format!("{name}[{length}]"));
        }
        format!("{} {name}", self.type_name(ty))
    }

    fn variable(&self, id: usize) -> String {
        self.declaration(self.program.variables[id].ty, &format!("v{id}"))
    }

    fn block(&mut self, statements: &[Statement], last: &str) {
        self.line("{");
        self.depth += 1;
        statements.iter().for_each(|statement| self.statement(statement));
        if !last.is_empty() {
            self.line(last);
        }
        self.depth -= 1;
        self.line("}");
    }

    fn statement(&mut self, statement: &Statement) {
        let line = match statement {
            Statement::Declare(id, value) => {
                format!("{} = {};", self.variable(*id), self.expr(value))
            }
            Statement::Assign(..) | Statement::Observe(_) => {
                format!("{};", self.effect(statement).unwrap_or_default())
            }
            Statement::If { attribute: "", condition, yes, no }
                if let Some(line) = self.short_circuit(condition, yes, no) =>
            {
                line
            }
            Statement::Call { function, args, result } => {
                let args = args.iter().map(|arg| match arg {
                    Argument::Value(value) => self.expr(value),
                    Argument::Reference(place) => self.place(place),
                });
                format!("{} = {}({});", self.variable(*result), self.callee(*function), join(args))
            }
            Statement::If { attribute, condition, yes, no } => {
                self.line(&format!("{attribute}if ({})", self.expr(condition)));
                self.block(yes, "");
                if !no.is_empty() {
                    self.line("else");
                    self.block(no, "");
                }
                return;
            }
            Statement::Loop { attribute, form, counter, bound, body } => {
                return self.repetition(attribute, *form, *counter, bound, body);
            }
            Statement::Switch { selector, arms } => {
                self.line(&format!("switch ({}) {{", self.expr(selector)));
                for (values, body) in arms {
                    let labels: String =
                        values.iter().map(|value| format!("case {value}: ")).collect();
                    self.line(if values.is_empty() { "default:" } else { labels.trim_end() });
                    self.block(body, "break;");
                }
                "}".into()
            }
            Statement::Break => "break;".into(),
            Statement::Continue => "continue;".into(),
            Statement::Return(None) => "return;".into(),
            Statement::Return(Some(value)) => format!("return {};", self.expr(value)),
        };
        self.line(&line);
    }

    /// The statement as an expression, if it is one.
    fn effect(&self, statement: &Statement) -> Option<String> {
        match statement {
            Statement::Assign(place, operation, value) => {
                let operator = operation.and_then(|op| op.compound()).unwrap_or("");
                Some(format!("{} {operator}= {}", self.place(place), self.expr(value)))
            }
            Statement::Observe(value) => Some(self.observation(value)),
            _ => None,
        }
    }

    /// A branch as an operator of HLSL 2021, if its arms are expressions. Only the chosen one may have its effects.
    fn short_circuit(
        &self,
        condition: &Expr,
        yes: &[Statement],
        no: &[Statement],
    ) -> Option<String> {
        let arm = |statements: &[Statement]| {
            let effects = statements.iter().map(|it| self.effect(it)).chain([Some("true".into())]);
            effects.collect::<Option<Vec<_>>>().map(|effects| effects.join(", "))
        };
        let (then, otherwise) = (arm(yes).filter(|_| self.program.is_2021)?, arm(no)?);
        let condition = self.expr(condition);
        Some(match (yes.len(), no.len()) {
            (1, 0) => format!("{condition} && ({then});"),
            (_, 0) => format!("!{condition} || ({then});"),
            _ => format!("{condition} ? ({then}) : ({otherwise});"),
        })
    }

    fn repetition(
        &mut self,
        attribute: &str,
        form: LoopForm,
        counter: usize,
        bound: &Expr,
        body: &[Statement],
    ) {
        let bound = if let ExprKind::Literal(bits) = &bound.kind {
            (bits[0] as i32).min(4).to_string()
        } else {
            format!("min({}, 4)", self.expr(bound))
        };
        let name = format!("v{counter}");
        self.line(&match form {
            LoopForm::For => format!("{attribute}for (int {name} = 0; {name} < {bound}; {name}++)"),
            LoopForm::While => format!("int {name} = -1; {attribute}while (++{name} < {bound})"),
            LoopForm::DoWhile => format!("int {name} = 0; {attribute}do"),
        });
        self.block(body, "");
        if form == LoopForm::DoWhile {
            self.line(&format!("while (++{name} < {bound});"));
        }
    }

    fn observation(&self, value: &Expr) -> String {
        let components = self.program.components(value.ty);
        let wide = format!(
            "({}).{}",
            self.expr(value),
            swizzle((0..4).map(|lane| lane % components.len()))
        );
        match components[0] {
            _ if self.program.dialect.is_legacy() => {
                format!("sum = frac(sum * 3 + float4({wide}) / 256)")
            }
            Scalar::Float => format!("sum = sum * 31u + uint4(int4({wide} * 16))"),
            _ => format!("sum = sum * 31u + uint4({wide})"),
        }
    }

    fn place(&self, place: &Lvalue) -> String {
        let steps = place.steps.iter().map(|step| match step {
            Step::Field(field) => format!(".m{field}"),
            Step::Index(Expr { kind: ExprKind::Literal(bits), .. }, length) => {
                format!("[{}]", (bits[0] as i32).clamp(0, *length as i32 - 1))
            }
            Step::Index(index, length) => {
                format!("[clamp({}, 0, {})]", self.expr(index), length - 1)
            }
            Step::Swizzle(lanes) => format!(".{}", swizzle(lanes.iter().copied())),
            Step::Elements(elements) => format!(
                ".{}",
                elements.iter().map(|(row, column)| format!("_m{row}{column}")).collect::<String>()
            ),
        });
        format!("v{}{}", place.variable, steps.collect::<String>())
    }

    fn callee(&self, function: usize) -> String {
        match self.program.is_2021 {
            true => format!(
                "f{function}<{}>",
                self.type_name(self.program.functions[function].result.ty)
            ),
            false => format!("f{function}"),
        }
    }

    /// In HLSL 2021 these operators take scalars only, and a call in an operand makes them branch.
    fn operation(&self, text: &'static str, expr: &Expr) -> &'static str {
        let is_scalar = self.program.components(expr.ty).len() == 1;
        match text {
            _ if !self.program.is_2021 => text,
            "(#0 ? #1 : #2)" if is_scalar => "(#0 ? same(#1) : #2)",
            "(#0 && #1)" if is_scalar => "(#0 && same(#1))",
            "(#0 || #1)" if is_scalar => "(#0 || same(#1))",
            "(#0 ? #1 : #2)" => "select(#0, #1, #2)",
            "(#0 && #1)" => "and(#0, #1)",
            "(#0 || #1)" => "or(#0, #1)",
            _ => text,
        }
    }

    fn expr(&self, expr: &Expr) -> String {
        let parts: Vec<String> = expr.args.iter().map(|arg| self.expr(arg)).collect();
        let (name, args) = (self.type_name(expr.ty), parts.join(", "));
        match &expr.kind {
            ExprKind::Literal(bits) => {
                let components = self.program.components(expr.ty).into_iter().zip(bits).map(
                    |(scalar, &bits)| match scalar {
                        Scalar::Bool => (bits != 0).to_string(),
                        Scalar::Int => (bits as i32).to_string(),
                        Scalar::Uint => format!("{bits}u"),
                        Scalar::Float => format!("{:?}", f32::from_bits(bits)),
                    },
                );
                format!("{name}({})", join(components))
            }
            ExprKind::Read(place) => self.place(place),
            ExprKind::Operation(operation) => {
                let lanes = name.trim_start_matches(char::is_alphabetic);
                let text =
                    self.operation(operation.text, expr).replace("#T", &name).replace("#N", lanes);
                parts
                    .iter()
                    .enumerate()
                    .fold(text, |text, (at, part)| text.replace(&format!("#{at}"), part))
            }
            ExprKind::Construct if matches!(expr.ty, Type::Aggregate(_)) => format!("{{ {args} }}"),
            ExprKind::Construct => format!("{name}({args})"),
            ExprKind::Swizzle(lanes) => format!("({args}).{}", swizzle(lanes.iter().copied())),
            ExprKind::Dot => format!("dot({args})"),
            ExprKind::Any => format!("any({args})"),
            ExprKind::All => format!("all({args})"),
            ExprKind::Product => format!("mul({args})"),
            ExprKind::Transpose => format!("transpose({args})"),
            ExprKind::Call(function) => format!("{}({args})", self.callee(*function)),
        }
    }
}
