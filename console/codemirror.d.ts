// The global CodeMirror, with the add-ons that cmake/console.cmake builds in.
import "codemirror";
import "codemirror/addon/comment/comment";
import "codemirror/addon/display/placeholder";
import "codemirror/addon/edit/closebrackets";
import "codemirror/addon/edit/matchbrackets";
import "codemirror/addon/hint/show-hint";
import "codemirror/addon/runmode/runmode";
