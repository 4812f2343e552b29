# Makes the library's manual page of comptrace.h: comments become prose, and the rest stays code.

function escaped(line) {
    gsub(/\\/, "\\\\e", line)
    gsub(/-/, "\\-", line)
    gsub(/'/, "\\(aq", line)
    gsub(/`/, "", line)
    return "\\&" line
}

function end_code() {
    if (in_code)
        print ".ft\n.EE"
    in_code = 0
}

# A paragraph with indented or aligned lines keeps its shape.
function end_paragraph() {
    if (paragraph != "")
        printf(keeps_shape ? ".PP\n.nf\n%s.fi\n" : ".PP\n%s", paragraph)
    paragraph = ""
    keeps_shape = 0
}

BEGIN {
    print ".TH LIBCOMPTRACE 3 \"\" \"comptrace " version "\" \"Library Functions\""
    print ".SH NAME\nlibcomptrace \\- a compression profiler that is cheap enough to leave on"
    print ".SH SYNOPSIS\n.B #include <comptrace.h>\n.SH DESCRIPTION"
}

# The header's first lines are the name above.
NR <= 3 { in_comment = 1; next }

/^#(if|endif|include)|^#define COMPTRACE_(H$|API)|^extern "C"|^}$/ { next }

/^\/\* ---- / {
    end_code()
    gsub(/^\/\* -+ | -+ \*\/$/, "")
    print ".SS " $0
    next
}

/^\/\*/ { end_code(); in_comment = 1 }

in_comment {
    in_comment = !sub(/ \*\/$/, "")
    sub(/^(\/\*| \*) ?/, "")
    if ($0 != "")
        paragraph = paragraph escaped($0) "\n"
    keeps_shape = keeps_shape || /  /
    if ($0 == "" || !in_comment)
        end_paragraph()
    next
}

/^$/ { end_code(); next }

{
    if (!in_code)
        print ".PP\n.EX\n.ft B"
    in_code = 1
    sub(/^COMPTRACE_API /, "")
    sub(/^                +/, "        ")
    print escaped($0)
}

END {
    end_code()
    print ".SH ENVIRONMENT\nEach option of\n.BR comptrace\\-run (1)"
    print "is also a variable, such as\n.B COMPTRACE_MODE\nfor\n.BR \\-\\-mode ."
    print ".SH SEE ALSO\n.BR comptrace (1)"
}
