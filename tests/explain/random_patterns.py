"""Random patterns over the whole grammar of agent files, about `?x` in a small world."""

from random import Random

THINGS = ("a", "b", "c")
FACTS = {
    "a": {"size": [1], "cost": [1, 2], "owner": ["b"], "peer": ["b", "c"]},
    "b": {"size": [2], "cost": [3], "owner": ["c"]},
    "c": {"size": [3], "peer": ["a"]},
}
WORLD = " ".join(
    f":{thing} :{name} {value if isinstance(value, int) else f':{value}'} ."
    for thing, known in FACTS.items()
    for name, values in known.items()
    for value in values
) + (
    """ :a a :Job ; :blocked true ; :title "Ab" ; :due "2026-05-01T10:00:00Z"^^xsd:dateTime ; :item [ :size 2 ] .
    :b a :Job ; :blocked false ; :title "cd"@en ; :due "2026-06-01T10:00:00Z"^^xsd:dateTime . :c a :Job ."""
)
_OF_TEXT = (
    *("STR({})", "UCASE({})", "LCASE({})", "LANG({})", "ENCODE_FOR_URI({})", "CONCAT({}, 'z')", "SUBSTR({}, 2)"),
    *("STRBEFORE({}, 'b')", "STRAFTER({}, 'A')", "REPLACE({}, 'b', 'c')", "STR(DATATYPE({}))", "STR(IRI('urn:z'))"),
    *(f"{name}(STR({{}}))" for name in ("MD5", "SHA1", "SHA256", "SHA384", "SHA512")),
    *("STRLANG(STR({}), 'de')", "STRDT(STR({}), xsd:string)", "STR(URI('urn:z'))", "TZ(NOW())"),
)
_OF_NUMBERS = (
    *("({} + {})", "({} - {})", "({} * {})", "({} / 2)", "(-{})", "(+{})", "ABS({})", "CEIL({})", "FLOOR({})"),
    *("ROUND({})", "COALESCE({}, {})", "COALESCE({}, {}, 0)", "xsd:double({})", "xsd:integer({})"),
    *("({} + FLOOR(RAND()))", "(STRLEN(STRUUID()) - 35)", "(STRLEN(STR(UUID())) - 43)"),
    *(f"{name}(NOW())" for name in ("YEAR", "MONTH", "DAY", "HOURS", "MINUTES", "SECONDS")),
)
_TESTS = (
    *("CONTAINS({t}, 'b')", "STRSTARTS({t}, 'A')", "STRENDS({t}, 'd')", "REGEX({t}, '^a')", "REGEX({t}, '^a', 'i')"),
    *("LANGMATCHES(LANG({t}), 'en')", "{t} = 'cd'", "STRLEN({t}) > {n}", "sameTerm({n}, {m})", "sameTerm({o}, :b)"),
    *("isIRI({o})", "isURI({o})", "isBlank({o})", "isLiteral({n})", "isNumeric({n})", "{o} != ?x", "{n}", "true"),
    *("{n} IN (1, {m})", "{n} NOT IN (2, 3)", "{o} IN ()", "TIMEZONE(NOW()) = 'PT0S'^^xsd:dayTimeDuration"),
    *("ADJUST(NOW(), 'PT1H'^^xsd:dayTimeDuration) < NOW()", "({n} < 2) = ({m} < 3)"),
)
_AGGREGATES = ("SUM(?n)", "AVG(?n)", "MIN(?n)", "MAX(?n)", "SAMPLE(?n)", "COUNT(*)", "COUNT(DISTINCT ?n)")


class Patterns:
    def __init__(self, seed):
        self._dice = Random(seed)

    def parts(self, depth=2):
        """The elements of a group."""
        dice, known = self._dice, []
        parts = [self._atom(known)] if dice.random() < 0.85 else []
        return parts + [self._element(known, depth) for _ in range(dice.choice((1, 1, 2) if depth else (0, 1)))]

    def _group(self, depth):
        return f"{{ {' '.join(self.parts(depth - 1))} }}"

    def _pick(self, *choices):
        return self._dice.choice(choices)

    def _variable(self, known, *names):
        return self._dice.choice([name for name in known if name in names] or names)

    def _atom(self, known):
        subject, thing, number = (
            self._pick("?x", "?x", "?x", "?y", ":a"),
            self._pick("?y", "?z"),
            self._pick("?n", "?m"),
        )
        link = self._pick(":owner", ":peer", self._path(2))
        text = self._pick(
            *[f"{subject} {self._pick(':size', ':cost')} {self._pick(number, number, number, 2)}"] * 4,
            *[f"{subject} {link} {self._pick(thing, thing, ':c', '[]')}"] * 3,
            f"{subject} {link}/:blocked {self._pick('true', 'false')}",
            f"{subject} ({link}|:blocked) true",
            f"{subject} {self._pick(link, ':item')} [ :size {number} ]",
            f"{subject} ?p {self._pick(thing, 'true', 2)}",
            self._pick(f"{subject} a {self._pick(':Job', '?k')}", f"{subject} a/rdfs:subClassOf* :Job"),
            self._pick(f"{subject} :title ?t", f"{subject} :item {thing}", f"2 ^:cost {subject}", "?x :item (1 2)"),
            f"{subject} :due ?d FILTER(?d < NOW() + 'P1D'^^xsd:duration)",
        )
        known += [word for word in text.split() if word in ("?y", "?z", "?n", "?m", "?t")]
        return f"{text} ."

    def _path(self, depth):
        if not depth:
            return self._pick(":owner", ":peer", "^:owner", "!:owner", "!(:peer|^:owner|a)")
        shape = self._pick("({}/{})", "({}|{})", "({})*", "({})+", "({})?", "(^({}))", "{}")
        return shape.format(self._path(depth - 1), self._path(0))

    def _element(self, known, depth):
        kinds = ("atom", "filter", "filter", "bind", "values")
        nested = ("FILTER EXISTS", "FILTER NOT EXISTS", "FILTER NOT EXISTS", "MINUS", "OPTIONAL", "", "union", "select")
        match kind := self._pick(*kinds, *((*nested, "select") if depth else ())):
            case "atom":
                return self._atom(known)
            case "filter":
                return f"FILTER({self._test(known, depth)})"
            case "bind":
                value = self._pick(self._number(known, 2), f"IF({self._test(known, depth)}, 1, 2)")
                known.append(name := self._pick("?v", "?m"))
                return f"BIND({value} AS {name})"
            case "values":
                return self._pick("VALUES ?n { 1 2 }", "VALUES (?x ?n) { (:a UNDEF) (:b 3) }", "VALUES ?y { }")
            case "union":
                return f"{self._group(depth)} UNION {self._group(depth)}"
            case "select":
                known.append("?v")
                return f"{{ {self._select(depth)} }}"
        return f"{kind} {self._group(depth)}"

    def _select(self, depth):
        key, total = self._pick("?x", "?y"), self._pick(*_AGGREGATES, "STRLEN(GROUP_CONCAT(?n; SEPARATOR='+'))")
        where = f"{{ {key} :cost ?n . {self._pick('', self._element(['?n'], depth - 1))} }}"
        return self._pick(
            f"SELECT ({total} AS ?v) {where}",
            f"SELECT {key} ({total} AS ?v) {where} GROUP BY {key} {self._pick('', 'HAVING(COUNT(*) > 1)')}",
            f"SELECT ?v {where} GROUP BY (?n + 1 AS ?v)",
            f"SELECT DISTINCT {key} (?n AS ?v) {where} ORDER BY DESC(?n) LIMIT 1 {self._pick('', 'OFFSET 1')}",
            f"SELECT * {where} VALUES ?n {{ 2 }}",
        )

    def _number(self, known, depth):
        if depth and self._dice.random() < 0.4:
            return self._pick(*_OF_NUMBERS).format(self._number(known, depth - 1), self._number(known, 0))
        return self._pick(*[self._variable(known, "?n", "?m", "?v")] * 3, 1, 2)

    def _test(self, known, depth):
        number, other = self._number(known, 2), self._number(known, 0)
        match self._pick("compare", "compare", "other", "bound", *(("not", "&&", "||", "exists") if depth else ())):
            case "compare":
                return f"{number} {self._pick('<', '<=', '>', '>=', '=', '!=')} {self._pick(other, 2)}"
            case "other":
                text = self._pick("{}", *_OF_TEXT).format("?t" if "?t" in known else "'Ab'")
                return self._pick(*_TESTS).format(t=text, n=number, m=other, o=self._variable(known, "?x", "?y"))
            case "bound":
                return f"BOUND({self._pick('?n', '?y')})"
            case "not":
                return f"!({self._test(known, depth - 1)})"
            case "exists":
                return f"{self._pick('', 'NOT')} EXISTS {self._group(depth)}"
            case operator:
                return f"({self._test(known, depth)}) {operator} ({self._test(known, depth - 1)})"
