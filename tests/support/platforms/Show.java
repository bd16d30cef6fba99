import java.io.*;
import java.text.MessageFormat;
import java.util.*;

/** Prints each message of a bundle, and a NUL after it. A key's first letter names its syntax. */
public class Show {
    public static void main(String[] arguments) throws IOException {
        var bundle = new PropertyResourceBundle(new FileInputStream(arguments[0]));
        var out = new PrintStream(System.out, true, "UTF-8");
        for (String key : bundle.keySet()) {
            String text = bundle.getString(key);
            if (key.startsWith("m")) text = MessageFormat.format(text, "Ada", 7);
            if (key.startsWith("f")) text = String.format(text, "Ada", 7);
            out.print(text + "\0");
        }
    }
}
