/* The entry of one extension module, which is the binding linked with one build of the core.
 *
 * This and the binding are compiled for any processor, so that importing is always safe.
 */
#include <Python.h>

/* The binding's own entry, which is not exported. */
PyObject *PyInit_core(void);

#ifdef RL_MODULE_AVX2
PyMODINIT_FUNC PyInit_avx2(void)
{
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") ||
        !__builtin_cpu_supports("bmi2")) {
        PyErr_SetString(PyExc_ImportError, "This processor lacks AVX2, BMI or BMI2.");
        return NULL;
    }
    return PyInit_core();
}
#else
PyMODINIT_FUNC PyInit_baseline(void)
{
    return PyInit_core();
}
#endif
