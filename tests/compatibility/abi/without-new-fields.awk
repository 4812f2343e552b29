# Reads a baseline, and prints a newer description with the structs that may grow cut back to their
# old sizes. libabigail's own suppression would also hide every other change to a struct that grew.

BEGIN { FS = "'" }

# These are reached by pointer only, or passed with their size.
/<class-decl name='comptrace_(sample|record|total|module|frame|site)' size-in-bits=/ {
    if (NR == FNR)
        old_size[$2] = $4 + 0
    else if ($2 in old_size && $4 + 0 > old_size[$2])
        sub(/size-in-bits='[0-9]+'/, "size-in-bits='" (limit = old_size[$2]) "'")
}
NR == FNR { next }

limit && /<data-member .*layout-offset-in-bits=/ { is_new = $4 + 0 >= limit }
/<\/class-decl>/ { limit = is_new = 0 }
!is_new
