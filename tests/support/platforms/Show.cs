using System;
using System.Collections;
using System.Resources;

/// Prints each message of a compiled .resx, and a NUL after it. Keys that begin with f are formats.
class Show {
    static void Main(string[] arguments) {
        foreach (DictionaryEntry entry in new ResourceReader(arguments[0])) {
            var text = (string) entry.Value;
            if (((string) entry.Key).StartsWith("f")) text = String.Format(text, "Ada", 7);
            Console.Write(text + "\0");
        }
    }
}
