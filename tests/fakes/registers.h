/* A library whose functions take their arguments in every way that the processor has. */
#ifndef TEST_REGISTERS_H
#define TEST_REGISTERS_H

typedef double Doubles2 __attribute__((vector_size(16)));
typedef double Doubles4 __attribute__((vector_size(32)));
typedef double Doubles8 __attribute__((vector_size(64)));

typedef struct Large {
  long words[20];
} Large;

#define NINE(Type, name)                                                              \
  Type name##0, Type name##1, Type name##2, Type name##3, Type name##4, Type name##5, \
      Type name##6, Type name##7, Type name##8

#endif
