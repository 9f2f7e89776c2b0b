use std::path::Path;

use crate::lang::{Alteration, Source, Target};
use crate::workspace::Content;

fn with_source<T>(extension: &str, text: &str, ask: impl FnOnce(&Source) -> T) -> T {
    let (path, content) = (format!("src/a.{extension}"), Content::of(text.into()));
    ask(&Source::parse(&path, &content, &Default::default()).unwrap())
}

fn targets(extension: &str, text: &str) -> Vec<Target> {
    let text = match extension {
        "go" => format!("package p\n{text}\n"),
        "java" => format!("import java.util.*;\nclass A {{ {text} }}"),
        "php" => format!("<?php {text}"),
        _ => text.to_owned(),
    };
    with_source(extension, &text, |source| source.targets())
}

fn shown(alterations: &[Alteration]) -> String {
    alterations.iter().map(|it| it.shown.as_str()).collect::<Vec<_>>().join(" | ")
}

/// Checks every row, and reports all that differ.
fn check(table: &[(&str, &str, &str)], answer: impl Fn(&str, &str) -> String) {
    let mut wrong = Vec::new();
    for (extension, text, expected) in table {
        let found = answer(extension, text);
        if found != *expected {
            wrong.push(format!("{extension}: {text}\n  expected: {expected}\n     found: {found}"));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

/// `~` marks an incidental function, and `!` one that takes no probe.
#[test]
fn which_functions_are_targets() {
    let table = [
        ("py", "class A:\n  def f(self):\n    def g(): return 1\n    return g", "A.f"),
        ("py", "def a(): pass\ndef b(): ...\ndef c():\n  'Doc.'\ndef d(): return 1", "d"),
        ("py", "@t.overload\ndef a(): return 1\n@abstractmethod\ndef b(): return 1", ""),
        (
            "py",
            "def __repr__(s): return s.a\ndef b(): raise E\ndef c(): self._log.info(1)",
            "~__repr__ ~b ~c",
        ),
        ("py", "def a(x):\n  if x:\n    print(x)\ndef b(x): return math.log(x)", "~a b"),
        ("py", "@numba.njit(cache=True)\ndef a(x): return x", "!a"),
        ("js", "app.get('/x', (req) => req.a.map((b) => b))", "app.get('/x')"),
        ("js", "a.then(() => f()).catch(() => g())", "a.then(…) catch(…)"),
        ("js", "const f = memo(() => 1); res.send = function () { g() }", "f res.send"),
        (
            "js",
            "export default () => 1; export const o = { a() { g() }, 'b': () => 2 }",
            "default o.a o.b",
        ),
        ("js", "(function () { function a() { g() } })(); (() => { g() })()", "a (anonymous)"),
        ("js", "(function (r, f) { r.x = f() })(this, function () { function a() { g() } })", "a"),
        ("js", "(function () { function a() { g() } }).call(this)", "a"),
        (
            "js",
            "const a = (x) => console.log(x), b = (x) => Math.log(x).toFixed(), c = () => {}",
            "~a b",
        ),
        (
            "ts",
            "function f(a: 1): 1;\nfunction f(a) { return a }\nabstract class A { abstract g(): void; h = () => 1 }",
            "f A.h",
        ),
        ("tsx", "export const A = () => <b onClick={() => f()} />", "A"),
        (
            "rs",
            "impl A { const fn a() -> u8 { 1 } fn fmt(&self) { f() } } trait T { fn b(); }",
            "!A.a ~A.fmt",
        ),
        ("rs", "fn a() { todo!() }\n#[cfg(test)] mod tests { fn b() { f() } }", "~a"),
        (
            "rs",
            "macro_rules! m { () => { fn a() { f() } } }\ncfg_if! { if #[cfg(a)] { fn b() { f() } } }",
            "b",
        ),
        ("rs", "unsafe impl GlobalAlloc for A { fn alloc() { f() } }", "!<A as GlobalAlloc>.alloc"),
        (
            "go",
            "func (a *A) String() string { return a.b }\nfunc b() {}\nvar c = func() { f() }",
            "~A.String c",
        ),
        ("java", "A() { f(); } abstract void b(); void c() { System.out.println(1); }", "A.A ~A.c"),
        (
            "rb",
            "class A\n def a = f\n def self.b; f; end\n def c; end\n def to_s; f; end\n def d; raise E; end\nend",
            "A.a A.self.b ~A.to_s ~A.d",
        ),
        (
            "php",
            "abstract class A { abstract function a(); function b() { f(); } function c() { $this->logger->info(1); } }",
            "A.b ~A.c",
        ),
        (
            "c",
            "int a(void);\nAPI(char *) b(int n) { return f(); }\nint (*c(void))(int) { return f; }",
            "b c",
        ),
        ("c", "void a(void) {\n#if A\n if (b) {\n#else\n if (c) {\n#endif\n }\n}", ""),
        (
            "cpp",
            "int &n::A::a() { return b; }\nclass B { ~B() { f(); } operator bool() { return b; } constexpr int c() { return 1; } };",
            "n.A.a B.~B B.bool !B.c",
        ),
        ("h", "class API A { public: int a; };", ""),
    ];
    check(&table, |extension, text| {
        let name = |target: &Target| {
            let incidental = if target.is_incidental { "~" } else { "" };
            let unprobed = if target.crash.is_none() { "!" } else { "" };
            let scope = target.scope.as_ref().map_or(String::new(), |scope| format!("{scope}."));
            format!("{incidental}{unprobed}{scope}{}", target.name)
        };
        targets(extension, text).iter().map(name).collect::<Vec<_>>().join(" ")
    });
}

#[test]
fn scopes_tell_functions_of_the_same_name_apart() {
    let table = [
        (
            "py",
            "class A:\n class B:\n  def f(s): g()\n  @f.setter\n  def f(s): g()",
            "A.B, A.B.setter",
        ),
        (
            "rs",
            "mod m { impl A { fn f() { g() } } impl B for A { fn f() { g() } } }",
            "m.A, m.<A as B>",
        ),
        (
            "rs",
            "#[cfg(unix)] fn f() { g() }\n#[cfg(not(unix))] fn f() { g() }",
            "cfg(unix), cfg(not(unix))",
        ),
        ("go", "func (a *A) f() { g() }\nfunc (B[T]) f() { g() }", "A, B[T]"),
        ("js", "const a = { b: { f() { g() } }, f: () => g() }", "a.b, a"),
        (
            "js",
            "const A = class { f() { g() } static f() { g() } get f() { g() } }",
            "A, A.static, A.get",
        ),
        ("ts", "namespace N { class A { f() { g() } } }", "N.A"),
        (
            "java",
            "enum E { B { void f() { g(); } } } R r = new R() { void f() { g(); } };",
            "A.E.B, A.r",
        ),
        (
            "rb",
            "module M\nclass A\ndef f = g\nclass << self\ndef f = g\nend\nend\nend",
            "M.A, M.A.self",
        ),
        ("php", "namespace N { class A { function f() { g(); } } }", "N.A"),
        ("cpp", "namespace n { void A::B::f() { g(); } }", "n.A.B"),
        ("js", "const f = () => g()\nif (import.meta.vitest) { it('a', () => f()) }", ""),
    ];
    check(&table, |extension, text| {
        let scopes = targets(extension, text).into_iter().map(|it| it.scope.unwrap_or_default());
        Vec::from_iter(scopes).join(", ")
    });
}

#[test]
fn constants_fit_the_return_type() {
    let table = [
        ("py", "def f(x) -> bool: return g(x)", "False | True"),
        ("py", "def f(x) -> 'str | None': return g(x)", "None | \"xyzzy\""),
        ("py", "def f(x) -> t.Optional[Cart]: return g(x)", "None | 1"),
        ("py", "def f(x) -> list[int]: return g(x)", "[] | [1]"),
        ("py", "def f(x) -> tuple[int, str]: return g(x)", "(0, \"\") | (1, \"xyzzy\")"),
        ("py", "def f(x) -> NoReturn: g(x)", ""),
        ("py", "def f(x): g(x)", "return"),
        ("py", "def f(x): return None", ""),
        ("py", "def f(x): return g(x)", "0 | 1"),
        ("py", "def f(x): return x < 1", "False | True"),
        ("py", "def f(x: str): return x + g()", "\"\" | \"xyzzy\""),
        ("py", "def f(x):\n  all = []\n  g(all)\n  return all", "[]"),
        ("py", "def f(x):\n  if x: return\n  return f'{x}'", "None | \"xyzzy\""),
        ("py", "async def f(x) -> AsyncIterator[int]: yield x", "return"),
        ("py", "def f(self):\n  g()\n  return self", "self"),
        ("py", "def f(): return True", "False"),
        ("py", "def __hash__(self): return hash(self.a)", ""),
        ("js", "const f = (x) => x.a", "0 | 1"),
        ("js", "const f = (x) => 1 + x + 'px'", "\"\" | \"xyzzy\""),
        ("js", "function f(x) { if (!x) return null; return x.a === 1 }", "null | true"),
        ("js", "function f(x) { g(() => { return 1 }) }", "return"),
        ("js", "function* f(x) { yield x }", "return"),
        ("js", "class A extends B { constructor() { super() } }", ""),
        (
            "ts",
            "function f(x): Promise<string[]> { return g(x) }",
            "Promise.resolve([]) | Promise.resolve([\"xyzzy\"])",
        ),
        ("ts", "async function f(x): Promise<void> { await g(x) }", "return"),
        ("ts", "function f(x): number | undefined { return g(x) }", "undefined | 1"),
        ("ts", "function f(x): x is A | B { return g(x) }", "false | true"),
        ("ts", "function f(x): [number, boolean] { return g(x) }", "[0, false] | [1, true]"),
        ("rs", "fn f() { g() }", "return"),
        ("rs", "fn f() -> bool { false }", "true"),
        ("rs", "fn f() -> io::Result<Option<u8>> { g() }", "Ok(None) | Ok(Some(1))"),
        ("rs", "fn f() -> Result<(), E> { g() }", "Ok(())"),
        ("rs", "fn f<'a>() -> (&'a str, f32) { g() }", "(\"\", 0.0) | (\"xyzzy\", 1.0)"),
        ("rs", "fn f() -> Vec<Cart> { g() }", "[].into() | [Default::default()].into()"),
        ("rs", "fn f() -> Cart { g() }", "Default::default()"),
        ("rs", "fn default() -> Self { g() }", ""),
        ("rs", "fn f() -> Option<impl Debug> { g() }", "None"),
        ("rs", "fn f(&mut self) -> &mut Self { g() }", ""),
        ("rs", "fn f() -> ! { g() }", ""),
        ("go", "func f() (a, b int, err error) { return g() }", "0, 0, nil | 1, 1, nil"),
        ("go", "func f() []string { return g() }", "nil | []string{\"xyzzy\"}"),
        ("go", "func f() Cart { return g() }", "*new(Cart)"),
        ("go", "func f(url string) url.URL { return g() }", ""),
        ("java", "long f() { return g(); }", "0L | 1L"),
        (
            "java",
            "Optional<String> f() { return g(); }",
            "java.util.Optional.empty() | java.util.Optional.of(\"xyzzy\")",
        ),
        ("java", "int[] f() { return g(); }", "new int[0] | new int[] {1}"),
        ("java", "Cart f() { return g(); }", "null"),
        ("java", "int a; A() { a = 1; }", "return"),
        ("java", "final int a; A() { a = 1; }", ""),
        ("rb", "def f? = g", "false | true"),
        ("rb", "def f(a)\n g\n \"#{a}\"\nrescue E\n 1\nend", "\"\" | \"xyzzy\""),
        ("rb", "def f(a) = a.map(&:b)", "[]"),
        ("rb", "def initialize(a) = @a = a", "return"),
        ("rb", "def ==(a) = g(a)", "0 | 1"),
        ("rb", "def f; 0; end", "1"),
        ("php", "function f(): ?string { return g(); }", "null | \"xyzzy\""),
        ("php", "function f(): Cart|array { return g(); }", "[]"),
        ("php", "function f(): Cart { return g(); }", ""),
        ("php", "function f(): never { g(); }", ""),
        ("php", "function f(): iterable { yield 1; }", "return"),
        ("php", "function f($a) { return $a > 1; }", "false | true"),
        ("c", "static unsigned long f(void) { return g(); }", "0 | 1"),
        ("c", "const char *f(void) { return g(); }", "\"\" | \"xyzzy\""),
        ("c", "char *f(const char *a) { return g(); }", "NULL"),
        ("c", "API(void) f(void) { g(); }", "return"),
        ("c", "_Noreturn void f(void) { g(); }", ""),
        ("cpp", "auto f() -> bool { return g(); }", "false | true"),
        ("cpp", "std::vector<A *> f() { return g(); }", "{} | {1}"),
        ("cpp", "const A &f() { return g(); }", ""),
        ("cpp", "auto f() { return g(); }", ""),
    ];
    check(&table, |extension, text| {
        shown(&targets(extension, text)[0].constants).replace("return ", "")
    });
}

#[test]
fn each_line_gets_its_most_telling_mutant() {
    let table = [
        ("py", "if a + 1 < b and c: g()", "a + 1 < b → a + 1 <= b"),
        ("py", "return a is not None", "a is not None → a is None"),
        ("py", "return a or b", "a or b → a and b"),
        ("py", "total += a", "total += a → total -= a"),
        (
            "py",
            "if a:\n        g(True)\n    h(10)\n    i()",
            "a → not (a) | True → False | 10 → 9 | drop i()",
        ),
        ("py", "return 'a' + b", ""),
        ("py", "log.info(a + 1)\n    assert a < 1\n    raise E(a + 1)", ""),
        ("py", "if a < 1:\n        print(a)", ""),
        ("py", "a: Literal[1] = b", ""),
        ("js", "return a === b", "a === b → a !== b"),
        ("js", "return 'a' in b", ""),
        ("js", "await g()", "drop g()"),
        ("js", "return new TypeError(a + 1)", ""),
        ("ts", "enum E { A = 1 + 1 }; let a: true = b", ""),
        ("rs", "a + b", ""),
        ("rs", "a.len() + b", "a.len() + b → a.len() - b"),
        ("rs", "n - b", "n - b → n + b"),
        ("rs", "g(2 * b)", "2 → 1"),
        ("rs", "if let Some(1) = a { b } else { c }", ""),
        ("rs", "const A: u8 = 1 + 1; let a = [b; 2 + 2]; let c = &[1 + 1];", ""),
        ("rs", "g()?;\nassert!(a < 1);\nlet b = a.0;", "drop g()"),
        ("go", "return a + b", ""),
        ("go", "a := n + b", "n + b → n - b"),
        ("go", "a := g() * b", ""),
        ("go", "if a || b { g() }", "a || b → a && b"),
        ("go", "panic(1)", ""),
        ("java", "return a + 1;", "1 → 0"),
        ("java", "return n + 1;", "n + 1 → n - 1"),
        ("java", "byte b = 1;", ""),
        ("java", "if (a instanceof B b && b.c) { return b; }", ""),
        ("rb", "return a unless b\nc += 1\ng\nh(d)", "b → !(b) | c += 1 → c -= 1 | drop h(d)"),
        ("rb", "a or return\nraise E if a < 1", "a < 1 → a <= 1"),
        ("php", "if ($a === $b) { g(); }\nh(true);", "$a === $b → $a !== $b | true → false"),
        ("c", "if (a) g();\nint b[2 + 2];\nfree(c);", "a → !(a)"),
        ("cpp", "return a + b;\nif (a) g();\nif (auto b = g()) h();", "a → !(a)"),
    ];
    check(&table, |extension, body| {
        let text = match extension {
            "py" => format!("def f():\n    {body}\n    return z"),
            "rs" => format!("fn f(n: u8) {{ let z = y;\n{body}\n}}"),
            "go" => format!("package p\nfunc f(n int) {{ z := y\n{body}\n}}\n"),
            "java" => format!("class A {{ int f(int n) {{\n{body}\n}} }}"),
            "rb" => format!("def f\n{body}\nend"),
            "php" => format!("<?php function f() {{\n{body}\n}}"),
            "c" | "cpp" => format!("int f(int n) {{\n{body}\n}}"),
            _ => format!("async function f() {{\n{body}\n}}"),
        };
        with_source(extension, &text, |source| shown(&source.mutants(&Vec::from_iter(1..9))))
    });
}

#[test]
fn mutants_keep_to_their_lines_and_out_of_tests_and_const_functions() {
    let text = "fn a() -> u8 {\ng(1);\ng(2)\n}\nconst fn b() -> u8 { 3 }\n#[test] fn c() { g(4); }";
    assert_eq!(with_source("rs", text, |source| shown(&source.mutants(&[3, 5, 6]))), "2 → 1");
}

/// Each text holds two versions. The answer says which digests tell them apart.
#[test]
fn digests_see_code_and_nothing_else() {
    let table = [
        (
            "py",
            "def f(a,b): return g('x', [1,]) ⇒ def f(\n  a,\n  b,\n):\n  'Doc.'\n  # Why.\n  return (g(\"x\", [1]))",
            "",
        ),
        ("py", "def f(a, b=1): return a ⇒ def f(a: int, b: int = 1) -> int: return a", "file"),
        (
            "py",
            "def f():\n  if a:\n    b()\n    c() ⇒ def f():\n  if a:\n    b()\n  c()",
            "file function",
        ),
        ("py", "def f(): return (a,) ⇒ def f(): return (a)", "file function"),
        ("py", "def f(): return a[1:] ⇒ def f(): return a[:1]", "file function"),
        ("py", "def f(): return (a + b) * c ⇒ def f(): return a + b * c", "file function"),
        ("py", "def f(): return 'a b' ⇒ def f(): return 'a  b'", "file function"),
        ("py", "#!/bin/a\ndef f(): g() ⇒ #!/bin/b\ndef f(): g()", "file"),
        (
            "js",
            "const f = a => { g('a'); return a } ⇒ const f = (a) => {\n  g(\"a\")\n  return a;\n};",
            "",
        ),
        ("js", "function f() { g() } ⇒ function f() { 'use strict'; g() }", "file function"),
        ("js", "function f() { return a } ⇒ function f() { return\na }", "file function"),
        (
            "rs",
            "fn f() { g(a, b) } ⇒ /// Doc.\nfn f() { g(a, b,) }\n#[cfg(test)] mod tests { fn t() {} }",
            "",
        ),
        ("rs", "fn f() { g() } ⇒ fn f() { g(); }", "file function"),
        ("rs", "fn f() { g(' ') } ⇒ fn f() { g('\t') }", "file function"),
        ("rs", "fn f() { m!(a * (b + c)) } ⇒ fn f() { m!(a * b + c) }", "file function"),
        (
            "go",
            "package p\nfunc f() { a(); b() }\n ⇒ package p\n\n// Doc.\nfunc f() {\n\ta()\n\tb()\n}\n",
            "",
        ),
        (
            "go",
            "package p\nfunc f() { a() }\n ⇒ //go:build linux\n\npackage p\nfunc f() { a() }\n",
            "file",
        ),
        (
            "go",
            "package p\n// int a;\nimport \"C\"\nfunc f() { a() }\n ⇒ package p\n// int b;\nimport \"C\"\nfunc f() { a() }\n",
            "file",
        ),
        ("rb", "def f = \"#{a}\" ⇒ def f = '#{a}'", "file function"),
        ("rb", r#"def f = "a\n" ⇒ def f = 'a\n'"#, "file function"),
        ("rb", r#"def f = "it's" ⇒ def f = 'it\'s'"#, ""),
        ("rb", "def f = g ⇒ # encoding: binary\ndef f = g", "file"),
        (
            "php",
            "<?php function f() { g(\"$a\"); } ⇒ <?php function f() { g('$a'); }",
            "file function",
        ),
        ("php", "<?php function f() { g(\"a\"); } ⇒ <?php function f() { g('a'); }", ""),
        (
            "php",
            "<?php /** @Route(\"/a\") */ function f() { g(); } ⇒ <?php function f() { g(); }",
            "file",
        ),
        ("py", r#"def f(): g(r'\'') ⇒ def f(): g(r"'")"#, "file function"),
        ("py", "def f(): g() ⇒ # -*- coding: latin-1 -*-\ndef f(): g()", "file"),
        ("js", "const f = () => `${a}` ⇒ const f = () => '${a}'", "file function"),
        ("js", "const f = () => g() ⇒ const f = () => /* #__PURE__ */ g()", "file function"),
        (
            "js",
            "const f = () => import(/* webpackIgnore: true */ a) ⇒ const f = () => import(a)",
            "file function",
        ),
        ("ts", "function f() {\n// @ts-ignore\ng() } ⇒ function f() { g() }", "file function"),
        (
            "ts",
            "// @ts-expect-error: a\nconst f = () => 1 ⇒ // @ts-expect-error: b\nconst f = () => 1",
            "",
        ),
        (
            "go",
            "package p\nfunc f() { g('a') }\n ⇒ package p\nfunc f() { g(\"a\") }\n",
            "file function",
        ),
        ("rs", "fn f() { g('a') } ⇒ fn f() { g(\"a\") }", "file function"),
        (
            "java",
            "class A { void f() { g('a'); } } ⇒ class A { void f() { g(\"a\"); } }",
            "file function",
        ),
        ("rb", "def f\ng('a')\nend ⇒ # Doc.\ndef f\n  g \"a\"\nend", ""),
        ("rb", "def f = (a + b) * c ⇒ def f = a + b * c", "file function"),
        ("rb", "def f\n<<A\nx\nA\nend ⇒ def f\n<<A\ny\nA\nend", "file function"),
        ("rb", "def f = %w[a b] ⇒ def f = %w[ab]", "file function"),
        ("php", "<?php function f() { g(1); } ⇒ <?php /** Doc. */ function f() { g( 1 ); }", ""),
        (
            "php",
            "<?php function f() { ?><b><?php } ⇒ <?php function f() { ?> <b><?php }",
            "file function",
        ),
        ("c", "#define A 1\nint f() { g(); } ⇒ #define A 2\nint f() { g(); }", "file"),
        ("c", "int f() { return 'a'; } ⇒ int f() { return \"a\"; }", "file function"),
        ("c", "int f() { return ' '; } ⇒ int f() { return '\t'; }", "file function"),
        (
            "java",
            "class A { int f() { return 1; } } ⇒ class A { /** Doc. */ int f() { return 2; } }",
            "file function",
        ),
    ];
    check(&table, |extension, text| {
        let digests =
            |text| with_source(extension, text, |it| (it.code_digest(), it.targets()[0].digest));
        let (old, new) = text.split_once(" ⇒ ").unwrap();
        let (old, new) = (digests(old), digests(new));
        let differences = [(old.0 != new.0, "file"), (old.1 != new.1, "function")];
        Vec::from_iter(differences.iter().filter(|it| it.0).map(|it| it.1)).join(" ")
    });
}

#[test]
fn only_errors_on_its_own_lines_refuse_an_alteration() {
    let instrumented = with_source("rs", "fn f() -> u8 { g(); 2 }\nfn h() {}", |source| {
        let (target, mutant) = (source.targets().remove(0), source.mutants(&[1]).remove(0));
        let all = [(7, &target.crash.unwrap()), (8, &target.constants[0]), (9, &mutant)];
        source.instrument(&all, Path::new("/probes"))
    });
    let table = [
        ("on(7)", "error[E0308]: mismatched types\n  --> src/a.rs:LINE:5", "7"),
        ("on(8)", "\x1b[31merror\x1b[0m: no\n --> /my repo/lib/src/a.rs:LINE:5", "8"),
        ("on(8)", "warning: unused\n --> src/a.rs:LINE:5", ""),
        ("on(8)", "error: no\n --> src/b.rs:1:5\nnote: here\n --> src/a.rs:LINE:5", ""),
        ("on(8)", "error: no\n --> other/src/a.rs:LINE:5", ""),
        ("on(8)", "thread 'a' panicked at src/a.rs:LINE:5:", ""),
        ("on(8)", "lib/src/a.rs:LINE:5: error[E0308]: mismatched types", "8"),
        ("on(8)", "lib/src/a.rs:LINE: error: incompatible types", "8"),
        ("on(8)", "lib/src/a.rs:LINE: warning: [cast] redundant", ""),
        ("on(8)", "[ERROR] /repo/lib/src/a.rs:[LINE,5] incompatible types", "8"),
        ("on(8)", "[WARNING] /repo/lib/src/a.rs:[LINE,5] unchecked", ""),
        ("on(8)", "../src/a.rs(LINE,5): error TS1005: no", "8"),
        ("on(8)", "./a.rs:LINE:5 - error TS1005: no", "8"),
        ("(2)", "error: no\n --> src/a.rs:LINE:1", "9"),
        ("fn h", "error: no\n --> src/a.rs:LINE:1", ""),
        ("extern crate std", "error: no\n --> src/a.rs:LINE:1", "7 8 9"),
    ];
    check(&table, |code, output| {
        let line = instrumented.text.lines().position(|line| line.contains(code)).unwrap() + 1;
        let ids = instrumented.refused("lib/src/a.rs", &output.replace("LINE", &line.to_string()));
        Vec::from_iter(ids.iter().map(usize::to_string)).join(" ")
    });
}

/// With four times as much, linear work takes four times as long, and quadratic work sixteen times.
#[test]
fn time_grows_with_the_number_of_functions_and_no_faster() {
    for (path, each) in [
        ("a.py", "def fN(a):\n    '>>> fN(1)'\n    return a * N\n"),
        ("test_a.py", "from m import aN\n@skip\ndef test_N():\n    assert f(1) == aN\n"),
        ("a.rs", "use m::aN;\nfn fN() -> u8 { aN }\n#[test]\nfn tN() { assert_eq!(fN(), N); }\n"),
    ] {
        let seconds = |count: usize| {
            let text: String = (0..count).map(|at| each.replace('N', &at.to_string())).collect();
            let (content, began) = (Content::of(text.into()), std::time::Instant::now());
            let source = Source::parse(path, &content, &Default::default()).unwrap();
            let (targets, tests) = (source.targets(), source.test_code());
            let all = targets.iter().flat_map(|it| it.crash.iter().chain(&it.constants));
            source.instrument(&Vec::from_iter(all.enumerate()), Path::new("/probes"));
            assert!(tests.only_adds_to(&tests) && tests.cases.len() == count);
            began.elapsed().as_secs_f64()
        };
        // The first call compiles the language's query. A busy machine may slow down any one try.
        seconds(1);
        assert!((0..5).any(|_| seconds(2000) < 8.0 * seconds(500)), "{path}");
    }
}
