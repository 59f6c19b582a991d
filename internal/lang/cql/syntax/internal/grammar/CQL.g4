// One statement of CQL. The tokens come from the scanner in package syntax, which
// also finds where a statement ends.
parser grammar CQL;

tokens {
    WORD, QUOTED_NAME, STRING, INTEGER, REAL, HEX_TIME, DATE, ADDRESS, PARAM, ILLEGAL,

    // QUERY_OPEN is a "(" that holds a query. Telling it from OPEN here would take unbounded lookahead.
    OPEN, QUERY_OPEN, CLOSE, OPEN_SQUARE, CLOSE_SQUARE, COMMA, DOT, SEMICOLON, COLONS,
    EQ, NE, LT, LE, GT, GE, PLUS, MINUS, STAR, SLASH, PERCENT, BARS, BAR, AMPERSAND, TILDE,
    SHIFT_LEFT, SHIFT_RIGHT, PLUS_EQ, MINUS_EQ, ARROW, LONG_ARROW, OPEN_CURLY, CLOSE_CURLY,

    // A "?" within a PATTERN.
    QUESTION,

    // SECOND, MINUTES and the like.
    UNIT,

    // The rest are keywords, spelled as they are named. AND to WITH are reserved.
    AND, AS, CASE, CREATE, DELETE, DISTINCT, FALSE, FROM, INSERT, NOT, NULL, OR, SELECT, TRUE, UPDATE, WHEN, WHERE, WITH,

    // ARCHIVED to USING are the rule clauseWord.
    ARCHIVED, BETWEEN, CONTAINS, CROSS, ELSE, END, ESCAPE, EXCEPT, FULL, GROUP, HAVING, ILIKE, IN, INNER, INTERSECT,
    IS, JOIN, LEFT, LIKE, LIMIT, NATURAL, NOTCONTAINS, OFFSET, ON, ORDER, OUTER, RIGHT, THEN, UNION, USING,

    ADD, COLUMN, REPLACE,
    AFTER, CONFLICT, DEFINE, DO, HISTOGRAM, NOTHING, VIEW, MATCH, MATCH_RECOGNIZE, MEASURES, NEXT, ONE, PAST, PATTERN, PER, TO, WAVELET, WITHIN,
    ALL, ALTER, ASC, AT, BLOCK, BY, CAPACITY, CAST, COUNTS, DEFAULT, DESC, DROP, DSTREAM, DUPLICATE, EXISTS, EXPLAIN,
    FIRST, FOR, IF, INTERVAL, INTO, ISTREAM, KEEP, KEY, LAST, LATENESS, NOW, NULLS, OVERLOAD, PARTITION, PERSISTENT,
    PERSISTENTTABLE, PRECISION, PRIMARY, RANGE, REGISTER, ROWS, RSTREAM, SAMPLE, SET, SHOW, SINCE, SLIDE, START,
    STREAM, TABLE, TABLES, TIME, TIMESTAMP, UNBOUNDED, UNREGISTER, VALUES,

    CHANGES, CURRENT, FILTER, FOLLOWING, OVER, PRECEDING, ROW, SESSION, WINDOW
}

statement
    : (query | create | view | alter | drop | insert | update | deletion | show | explain | register | unregister) EOF
    ;

create
    : CREATE (OR REPLACE)? (TABLE | STREAM | PERSISTENT TABLE | PERSISTENTTABLE) (IF NOT EXISTS)? name
      ( OPEN column (COMMA column)* (COMMA PRIMARY KEY names)? CLOSE option*
      | names? option* AS query
      )
    ;

view       : CREATE (OR REPLACE)? VIEW (IF NOT EXISTS)? name names? AS query ;
column     : name typeName (PRIMARY KEY | nullness | DEFAULT value)* ;
nullness   : NOT? NULL ;
typeName   : (WORD | TIME | TIMESTAMP) PRECISION? (OPEN INTEGER CLOSE)? ;
option     : CAPACITY number WORD? | ON OVERLOAD (BLOCK | DROP | KEEP (COUNTS | SAMPLE | HISTOGRAM | WAVELET)) | ARCHIVED (FOR duration)? | NOT ARCHIVED
           | TIME name (LATENESS duration)? ;
alter      : ALTER (TABLE | STREAM) name (option+ | addition (COMMA addition)*) ;
addition   : ADD COLUMN? (IF NOT EXISTS)? column ;
drop       : DROP (TABLE | STREAM | VIEW) (IF EXISTS)? name ;
insert     : INSERT INTO name names? (VALUES row (COMMA row)* | query) (ON DUPLICATE KEY UPDATE | conflict)? ;
conflict   : ON CONFLICT names? DO (NOTHING | UPDATE SET assignment (COMMA assignment)* (WHERE expr)?) ;
row        : OPEN exprs CLOSE ;
update     : UPDATE name SET assignment (COMMA assignment)* (WHERE expr)? ;
assignment : name op=(EQ | PLUS_EQ | MINUS_EQ) expr ;
deletion   : DELETE FROM name (WHERE expr)? ;
show       : SHOW (TABLES | TABLE name) ;
explain    : EXPLAIN ((CREATE STREAM name names? option* AS)? query | STREAM running=name) ;
register   : REGISTER STRING ADDRESS INTEGER name ;
unregister : UNREGISTER (INTEGER | STRING | name) ;

query
    : (WITH with (COMMA with)*)? body (ORDER BY order (COMMA order)*)?
      (LIMIT limit=expr (OFFSET offset=expr)? | OFFSET offset=expr)?
    ;

with     : name names? AS subquery ;
subquery : QUERY_OPEN (query | VALUES row (COMMA row)*) CLOSE ;
order    : expr (ASC | DESC)? (NULLS (FIRST | LAST))? ;
body     : body op=(UNION | EXCEPT | INTERSECT) (ALL | DISTINCT)? operand | operand ;
operand  : core | subquery ;

core
    : SELECT (DISTINCT | ALL)? (stream=(ISTREAM | DSTREAM | RSTREAM | CHANGES) OPEN DISTINCT? items CLOSE | items)
      (FROM source)? (WHERE where=expr)? (GROUP BY groupKey (COMMA groupKey)*)? (HAVING having=expr)?
      (WINDOW namedOver (COMMA namedOver)*)?
    ;

groupKey : expr (AS name)? ;

items : item (COMMA item)* ;
item  : (name DOT)? STAR | expr alias? ;
alias : AS name | bareAlias ;

source
    : source (op=COMMA | op=CROSS JOIN) relation
    | source (INNER | side=(LEFT | RIGHT | FULL) OUTER?)? op=JOIN relation (ON expr | USING names)?
    | relation
    ;

relation : (name | subquery) (window alias? | alias names? window?)? recognize? | OPEN source CLOSE ;

recognize
    : MATCH_RECOGNIZE OPEN (PARTITION BY exprs)? (ORDER BY order (COMMA order)*)? (MEASURES measure (COMMA measure)*)?
      ((ONE ROW | ALL ROWS) PER MATCH)? afterMatch? PATTERN OPEN alternatives (NOT name)? CLOSE (WITHIN INTERVAL? duration)?
      (DEFINE definition (COMMA definition)*)? CLOSE alias?
    ;

measure      : expr AS name ;
definition   : name AS expr ;
afterMatch   : AFTER MATCH WORD (PAST LAST ROW | TO NEXT ROW | TO (FIRST | LAST)? name) ;
alternatives : sequence (BAR sequence)* ;
sequence     : factor+ ;
factor       : (name | OPEN alternatives CLOSE) quantifier? ;

quantifier
    : (STAR | PLUS | QUESTION | OPEN_CURLY (least=INTEGER (COMMA most=INTEGER?)? | COMMA most=INTEGER?) CLOSE_CURLY) reluctant=QUESTION?
    ;

window
    : OPEN_SQUARE
      ( RANGE BY? (duration | UNBOUNDED) slide?
      | (PARTITION BY exprs)? ROWS BY? number (slide | rowSlide)?
      | ROWS UNBOUNDED slide?
      | SESSION duration
      | LAST
      | NOW
      | SINCE expr
      | INTERVAL lower=(OPEN | OPEN_SQUARE) expr COMMA expr upper=(CLOSE | CLOSE_SQUARE)
      )
      CLOSE_SQUARE
    ;

slide    : COMMA? SLIDE BY? duration (COMMA? START AT expr)? ;
rowSlide : COMMA? SLIDE BY? number ROWS? ;
duration : number (UNIT | WORD) | STRING UNIT? ;

namedOver  : name AS over ;
over       : OPEN bareAlias? (PARTITION BY exprs)? (ORDER BY order (COMMA order)*)? frame? CLOSE ;
frame      : (ROWS | RANGE) (BETWEEN frameBound AND frameBound | frameBound) ;
frameBound : CURRENT ROW | (UNBOUNDED | number UNIT | value) (PRECEDING | FOLLOWING) ;
callSuffix : (WITHIN GROUP OPEN ORDER BY order CLOSE)? (FILTER OPEN WHERE expr CLOSE)? (OVER (bareAlias | over))? ;

exprs : expr (COMMA expr)* ;

// Operators bind as they do in SQLite: those of value first, and an earlier line before a later one.
expr
    : expr NOT? op=(CONTAINS | NOTCONTAINS) value             # containsExpr
    | expr op=(EQ | NE) value                                 # equalExpr
    | expr op=IS NOT? (DISTINCT FROM)? value                  # isExpr
    | expr NOT? op=BETWEEN value AND value                    # betweenExpr
    | expr NOT? op=(LIKE | ILIKE) value (ESCAPE value)?       # likeExpr
    | expr NOT? op=IN (subquery | OPEN exprs? CLOSE)          # inExpr
    | NOT expr                                                # notExpr
    | expr op=AND expr                                        # logicExpr
    | expr op=OR expr                                         # logicExpr
    | value                                                   # valueExpr
    ;

value
    : value op=COLONS typeName                                     # castValue
    | op=(MINUS | PLUS | TILDE) value                              # unaryValue
    | value op=(BARS | ARROW | LONG_ARROW) value                     # binaryValue
    | value op=(STAR | SLASH | PERCENT) value                      # binaryValue
    | value op=(PLUS | MINUS) value                                # binaryValue
    | value op=(AMPERSAND | BAR | SHIFT_LEFT | SHIFT_RIGHT) value  # binaryValue
    | value op=(LT | LE | GT | GE) value                           # binaryValue
    | primary                                                      # primaryValue
    ;

primary
    : (INTEGER | REAL | STRING | HEX_TIME | DATE | TRUE | FALSE | NULL)  # literal
    | PARAM                                                              # param
    | TIMESTAMP STRING                                                   # timeLiteral
    | INTERVAL duration                                                  # intervalLiteral
    | CASE subject=expr? when+ (ELSE otherwise=expr)? END                # case
    | CAST OPEN expr AS typeName CLOSE                                   # cast
    | EXISTS subquery                                                    # exists
    | function OPEN ((name DOT)? STAR | DISTINCT? exprs (AS typeName | FROM from=expr | ORDER BY order (COMMA order)*)?)? CLOSE callSuffix # call
    | name (DOT name)?                                                   # columnName
    | subquery                                                           # scalar
    | OPEN exprs CLOSE                                                    # bracket
    ;

when   : WHEN expr THEN expr ;
number : MINUS? (INTEGER | REAL) ;

names     : OPEN name (COMMA name)* CLOSE ;
name      : WORD | QUOTED_NAME | plainWord | clauseWord | callWord ;
bareAlias : WORD | QUOTED_NAME | plainWord | callWord ;
function  : WORD | plainWord | LEFT | RIGHT | CONTAINS ;

// A word that can follow an expression or a table is an alias only after AS.
clauseWord
    : ARCHIVED | BETWEEN | CONTAINS | CROSS | ELSE | END | ESCAPE | EXCEPT | FULL | GROUP | HAVING | ILIKE | IN
    | INNER | INTERSECT | IS | JOIN | LEFT | LIKE | LIMIT | NATURAL | NOTCONTAINS | OFFSET | ON | ORDER | OUTER
    | RIGHT | THEN | UNION | USING
    ;

// A word that means something else before a "(" names no function.
callWord : ALL | CAST | DSTREAM | EXISTS | ISTREAM | RSTREAM ;

plainWord
    : UNIT | ADD | COLUMN | REPLACE
    | AFTER | CONFLICT | DEFINE | DO | NOTHING | VIEW | HISTOGRAM | MATCH | MATCH_RECOGNIZE | MEASURES | NEXT | ONE | PAST | PATTERN | PER | TO | WAVELET | WITHIN
    | ALTER | ASC | AT | BLOCK | BY | CAPACITY | COUNTS | DEFAULT | DESC | DROP | DUPLICATE | EXPLAIN | FIRST
    | FOR | IF | INTERVAL | INTO | KEEP | KEY | LAST | LATENESS | NOW | NULLS | OVERLOAD | PARTITION | PERSISTENT
    | PERSISTENTTABLE | PRECISION | PRIMARY | RANGE | REGISTER | ROWS | SAMPLE | SET | SHOW | SINCE | SLIDE | START
    | STREAM | TABLE | TABLES | TIME | TIMESTAMP | UNBOUNDED | UNREGISTER | VALUES
    | CHANGES | CURRENT | FILTER | FOLLOWING | OVER | PRECEDING | ROW | SESSION | WINDOW
    ;
