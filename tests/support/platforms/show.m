// Prints each message of a .strings file, and a NUL after it. Keys that begin with f are formats.
#import <Foundation/Foundation.h>

int main(int count, char **arguments) {
  [NSAutoreleasePool new];
  NSData *data = [NSData dataWithContentsOfFile:[NSString stringWithUTF8String:arguments[1]]];
  NSString *file = [[NSString alloc] initWithData:data encoding:NSUTF8StringEncoding];
  NSDictionary *table = [file propertyListFromStringsFileFormat];
  for (NSString *key in table) {
    NSString *text = [table objectForKey:key];
    if ([key hasPrefix:@"f"]) text = [NSString stringWithFormat:text, @"Ada", 7LL];
    printf("%s%c", [text UTF8String], 0);
  }
  return 0;
}
