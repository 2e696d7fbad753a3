/* How latebind's functions are declared to the compiler. */
#ifndef LATEBIND_LINKAGE_H
#define LATEBIND_LINKAGE_H

/* Each statically linked copy keeps to itself. */
#ifdef LATEBIND_BUILDING_STATIC
#  define LATEBIND_PUBLIC __attribute__((visibility("hidden")))
#endif

/* noplt saves the jump that the slot adds, so a call costs what a directly linked one does. */
#if !defined(LATEBIND_PUBLIC) && defined(__has_attribute) && !defined(__CUDACC__)
#  if __has_attribute(noplt)
#    define LATEBIND_PUBLIC __attribute__((visibility("default"), noplt))
#  endif
#endif
#ifndef LATEBIND_PUBLIC
#  define LATEBIND_PUBLIC __attribute__((visibility("default")))
#endif

/* The label renames the symbol but not the function, so the vendor's name never reaches the
 * linker. Without labels, the drop-in prefix's forwarders supply that name. */
#ifdef LATEBIND_NO_ASM_LABELS
#  define LATEBIND_LABEL(name)
#else
#  define LATEBIND_LABEL(name) __asm__("latebind_" #  name) LATEBIND_PUBLIC
#endif

#endif
