// The syntax of GAPL. Builtins are ordinary names here; the checker knows them.
//
// Every choice must be settled within a few tokens. ANTLR keeps what it learns from looking ahead
// for the life of the process, so a choice that waited for the end of an expression would leak memory.
grammar GAPL;

// Package syntax turns the name "return" into this token where it starts a statement of a function.
tokens { RETURN }

program
    : subscription+ association* global* ('initialization' init=block)? 'behavior' behavior=block EOF
    ;

// After a syntax error, the rest of the text is read as a series of these, to find further errors.
piece
    : subscription | association | function | record | statement
    | 'initialization' | 'behavior' | 'else' | '}'
    ;

subscription: 'subscribe' name 'to' word ';';
association:  'associate' name 'with' word ';';
global:       declaration | function | record;
declaration:  PERSISTENT? typeName declarator (',' declarator)* ';';
declarator:   name ('=' expr)?;
function:     'function' typeName? name '(' (parameter (',' parameter)*)? ')' block;
parameter:    typeName name;
record:       'record' NAME '{' declaration* '}' ';'?;

typeName: keywordType | ('event' | 'row') '<' word '>' | NAME;

keywordType
    : 'bool' | 'int' | 'real' | 'string' | 'tstamp' | 'sequence' | 'identifier' | 'iterator' | 'map' | 'window' | 'event'
    ;

block: '{' statement* '}';

// "break;", "continue;" and, outside a function, "return;" parse as expressions, because those words may be variables.
statement
    : ';'                                                                # empty
    | block                                                              # nested
    | 'if' '(' expr ')' then=statement ('else' otherwise=statement)?     # if
    | 'while' '(' expr ')' statement                                     # while
    | 'for' '(' loopVariable (',' loopVariable)? 'in' expr ')' statement # for
    | RETURN expr? ';'                                                   # return
    | declaration                                                        # declare
    | (name | FIELD | RETURN) op=('=' | '+=' | '-=') expr ';'            # assign
    | expr (MEMBER op=('=' | '+=' | '-=') expr)? ';'                     # evaluate
    ;

loopVariable: name | typeName (NAME | FUNCTION | RECORD | ROW | PERSISTENT);

expr
    : value=(INT | HEX | REAL | STRING | TSTAMP | TRUE | FALSE | NULL)   # literal
    | 'Map' '(' typeName ')'                                             # newMap
    | 'Window' '(' typeName ',' unit=('ROWS' | 'SECS') ',' expr ')'      # newWindow
    | (NAME | 'row' '<' word '>') '{' (fieldValue (',' fieldValue)* ','?)? '}' # recordValue
    | name '(' (expr (',' expr)*)? ')'                                   # call
    | name                                                               # variable
    | FIELD                                                              # field
    | '(' expr ')'                                                       # group
    | expr MEMBER                                                        # member
    | expr op=('->' | '->>') expr                                        # binary
    | op=('-' | '!') expr                                                # unary
    | expr op=('*' | '/' | '%') expr                                     # binary
    | expr op=('+' | '-') expr                                           # binary
    | expr op=('==' | '!=' | '<' | '<=' | '>' | '>=') expr               # binary
    | expr op='&' expr                                                   # binary
    | expr op='|' expr                                                   # binary
    | expr op='&&' expr                                                  # binary
    | expr op='||' expr                                                  # binary
    ;

fieldValue: word ':' expr;

name: NAME | FOR | IN | FUNCTION | RECORD | ROW | PERSISTENT;

// A table or a column may be called anything.
word
    : name | keywordType | 'subscribe' | 'to' | 'associate' | 'with' | 'initialization' | 'behavior'
    | 'if' | 'else' | 'while' | 'Map' | 'Window' | 'ROWS' | 'SECS' | TRUE | FALSE | NULL | RETURN
    ;

BEHAVIOR: 'behavior';
WHILE:    'while';
FOR:      'for';
IN:       'in';
FUNCTION: 'function';
RECORD:   'record';
ROW:      'row';
PERSISTENT: 'persistent';
TRUE:     'true';
FALSE:    'false';
NULL:     'NULL';

FIELD:  NAME '.' [a-zA-Z0-9_]+;
MEMBER: '.' [a-zA-Z_] [a-zA-Z0-9_]*;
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
