/* Tells the doors of the shared libraries of each object, before its constructors run. */
#ifndef CT_CODEC_LOADED_OBJECTS_H
#define CT_CODEC_LOADED_OBJECTS_H

/* Starts the library, and patches what came with the program, if that has not been done yet. */
void ct_open_doors(void);

#endif
