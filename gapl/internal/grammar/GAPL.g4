// The syntax of GAPL. Builtins are ordinary names here; the checker knows them.
grammar GAPL;

program
    : subscription+ association* declaration* ('initialization' init=block)? 'behavior' behavior=block EOF
    ;

subscription: 'subscribe' name 'to' word ';';
association:  'associate' name 'with' word ';';
declaration:  (typeName | 'event' '<' word '>') declarator (',' declarator)* ';';
declarator:   name ('=' expr)?;

typeName
    : 'bool' | 'int' | 'real' | 'string' | 'tstamp' | 'sequence' | 'identifier' | 'iterator' | 'map' | 'window' | 'event'
    ;

block: '{' statement* '}';

// "break;", "continue;" and "return;" parse as expressions, because those words may be variables.
statement
    : ';'                                                                # empty
    | block                                                              # nested
    | 'if' '(' expr ')' then=statement ('else' otherwise=statement)?     # if
    | 'while' '(' expr ')' statement                                     # while
    | 'for' '(' name 'in' expr ')' statement                             # for
    | name op=('=' | '+=' | '-=') expr ';'                               # assign
    | expr ';'                                                           # evaluate
    | declaration                                                        # misplaced
    ;

expr
    : value=(INT | HEX | REAL | STRING | TSTAMP | TRUE | FALSE | NULL)   # literal
    | 'Map' '(' typeName ')'                                             # newMap
    | 'Window' '(' typeName ',' unit=('ROWS' | 'SECS') ',' expr ')'      # newWindow
    | name '(' (expr (',' expr)*)? ')'                                   # call
    | name                                                               # variable
    | FIELD                                                              # field
    | '(' expr ')'                                                       # group
    | op=('-' | '!') expr                                                # unary
    | expr op=('*' | '/' | '%') expr                                     # binary
    | expr op=('+' | '-') expr                                           # binary
    | expr op=('==' | '!=' | '<' | '<=' | '>' | '>=') expr               # binary
    | expr op='&' expr                                                   # binary
    | expr op='|' expr                                                   # binary
    | expr op='&&' expr                                                  # binary
    | expr op='||' expr                                                  # binary
    ;

name: NAME | FOR | IN;

// A table may be called anything.
word
    : name | typeName | 'subscribe' | 'to' | 'associate' | 'with' | 'initialization' | 'behavior'
    | 'if' | 'else' | 'while' | 'Map' | 'Window' | 'ROWS' | 'SECS' | TRUE | FALSE | NULL
    ;

WHILE: 'while';
FOR:   'for';
IN:    'in';
TRUE:  'true';
FALSE: 'false';
NULL:  'NULL';

FIELD:  NAME '.' [a-zA-Z0-9_]+;
NAME:   [a-zA-Z] [a-zA-Z0-9_]*;
INT:    DIGITS;
HEX:    '0' [xX] [0-9a-fA-F]+;
REAL:   (DIGITS '.' DIGITS? | '.' DIGITS) EXPONENT? | DIGITS EXPONENT;
STRING: '\'' ('\\' ~[\r\n] | ~['\\\n])* '\'' | '"' ('\\' ~[\r\n] | ~["\\\n])* '"';
TSTAMP: '@' [0-9a-zA-Z]* '@';

COMMENT: ('#' | '//') ~[\n]* -> skip;
SPACE:   [ \t\r\n\f]+ -> skip;
STRAY:   .;

fragment DIGITS:   [0-9]+;
fragment EXPONENT: [eE] [+-]? DIGITS;
