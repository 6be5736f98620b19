"""Error messages in Chinese, put into the English words that the table of classes knows.

The messages of bash, coreutils, glibc and git are as their zh_CN and zh_TW catalogues have them.
"""

from functools import cache

from pua_lib.regexes import compiled

PUNCTUATION = (("： ", ": "), ("：", ": "), *((quote, "'") for quote in "“”「」"))
# In each row, Simplified comes before Traditional.
MESSAGES = {
    # Shells
    "command not found": "未找到命令|找不到命令|指令找不到|命令找不到",
    "is not recognized as an internal": "不是内部或外部命令|不是內部或外部命令",
    " is not recognized as a name of a cmdlet": "项识别为 cmdlet| 不会被识别为 cmdlet"
    "|未被识别为 cmdlet| 詞彙是否為 Cmdlet",
    "Program '": "程序'",
    "' failed to run": "'无法运行",
    "The string is missing the terminator": "字符串缺少终止符|字串遺漏結尾字元",
    "Subsystem for Linux has no installed distributions": "子系统没有已安装的分发",
    "is not a valid statement separator": "不是此版本中的有效语句分隔符",
    "running scripts is disabled on this system": "在此系统上禁止运行脚本|已停用指令碼執行",
    "syntax error": "语法错误|語法錯誤",
    "unexpected EOF": "未预期的 EOF|未预期的文件结束符|未預期的檔案結束符",
    "bad substitution": "错误的替换|錯誤的取代",
    "The syntax of the command is incorrect": "命令语法不正确|命令語法不正確",
    "invalid option": "无效的选项|无效选项|不适用的选项|未识别的选项|无法识别的选项|未知选项"
    "|无效开关|无效参数|無效的選項|無效選項|無法辨識的選項|無法識別的選項|未知選項",
    "A parameter cannot be found ": "找不到与参数名称|找不到接受实际参数|找不到符合參數名稱",
    "usage: ": "用法: ",
    # Files
    "No such file or directory": "没有那个文件或目录|沒有此一檔案或目錄",
    "cannot find the file specified": "系统找不到指定的文件|系统找不到指定的注册表项"
    "|系統找不到指定的檔案",
    "cannot find the path specified": "系统找不到指定的路径|系統找不到指定的路徑",
    "Cannot find path ": "找不到路径|找不到路徑",
    "Could not find file ": "未能找到文件|未能找到路径|找不到文件|找不到檔案",
    "volume label syntax is incorrect": "卷标语法不正确|磁碟區標籤語法錯誤",
    "The process is not found ": "没有找到进程",
    "The file cannot be accessed": "系统无法访问此文件",
    "FINDSTR: Cannot open": "FINDSTR: 无法打开|FINDSTR: 無法開啟",
    "requires elevation": "请求的操作需要提升|要求的作業需要提高的權限",
    "Is a directory": "是一个目录|是一個目錄|是個目錄",
    "Not a directory": "不是目录|並不是一個目錄",
    "Permission denied": "权限不够|权限被拒绝|拒絕不符權限的操作",
    "Access is denied": "拒绝访问|访问被拒绝|存取被拒|拒絕存取",
    "Operation not permitted": "不允许的操作|此項操作並不被允許",
    "Read-only file system": "只读文件系统|唯讀的檔案系統",
    "being used by another process": "另一个程序正在使用此文件|正由另一进程使用"
    "|另一個處理序正在使用",
    # Networks
    "Connection refused": "拒绝连接|目标计算机积极拒绝|連線被拒絕|目標電腦拒絕連線",
    "Connection reset": "连接被对方重设|远程主机强迫关闭了|基础连接已经关闭|連線被對方重設",
    "Connection timed out": "连接超时|連線超過時間",
    "Unable to connect to ": "无法连接到|無法連接至",
    "Network is unreachable": "网络不可达|無法接觸網路",
    "Could not resolve host": "未知的名称或服务|名称或服务未知|域名解析暂时失败"
    "|域名解析出现暂时性错误"
    "|未能解析此远程名称|不知道这样的主机|无法解析主机|名稱或服務未知|解析名稱時發生暫時性錯誤",
    "could not find host": "请求找不到主机",
    "forbidden by its access permissions": "以一种访问权限不允许的方式",
    "HTTP Error": "远程服务器返回错误|遠端伺服器傳回一個錯誤",
    "The operation has timed out": "操作超时|操作已超时|作業逾時",
    # git
    "fatal: ": "致命错误: |致命錯誤: ",
    "error: ": "错误: |錯誤: ",
    "CONFLICT (": "冲突（|衝突（",
    "Authentication failed": "鉴权失败|身份验证失败|身份驗證失敗",
    "failed to push": "无法推送一些引用|推送一些引用",
    "patch failed": "打补丁失败|修補失敗",
    "patch does not apply": "补丁未应用|未套用修補檔",
    "pathspec": "路径规格|路徑規格",
    "did not match any files": "未匹配任何文件|未符合任何檔案",
    "Your local changes": "您对下列文件的本地修改|您對下列檔案的本機修改",
    "could not apply": "不能应用|不能套用",
    "nothing to commit": "无文件要提交|修改尚未加入提交|提交为空|沒有要提交的檔案|提交為空",
    "The following paths are ignored": "下列路径根据|下列路徑根據",
    # Java and .NET. The C# compiler's errors are known by their numbers.
    "package ": "程序包",
    " does not exist": "不存在",
    "Could not find or load main class": "找不到或无法加载主类|找不到或無法載入主要類別",
    "Unable to access jarfile": "无法访问 jarfile|无法访问jarfile",
    "Build FAILED.": "生成失败。|建置失敗。",
    "Build FAILED with ": "生成失败，出现",
    "Could not execute because the specified command ": "无法执行，因为找不到指定的命令",
    "Couldn't find a project to run": "找不到要运行的项目",
    "Test Run Failed": "测试运行失败|測試回合失敗",
    "Unhandled exception": "未经处理的异常|未處理的例外狀況",
    "Segmentation fault": "段错误|程式記憶體區段錯誤",
    "Killed": "已杀死",
}
FOREIGN = "[\u4e00-\u9fff\ufffd]"


def in_english(text: str) -> str:
    """The same lines, with each known message replaced."""
    if text.isascii() or not compiled(FOREIGN).search(text):
        return text
    for old, new in (*PUNCTUATION, *_replacements()):
        text = text.replace(old, new)
    return text


@cache
def _replacements() -> list[tuple[str, str]]:
    """Longest first. A Chinese Windows console writes GBK, which hosts log as broken UTF-8."""
    pairs = [(each, english) for english, row in MESSAGES.items() for each in row.split("|")]
    garbled = [
        (form, english)
        for chinese, english in pairs
        for broken in [chinese.encode("gbk").decode("utf-8", "replace")]
        for form in (broken.rstrip("\ufffd"), broken.strip("\ufffd"))
        if len(form) > 3 and len(set(form) - set("\ufffd :")) > 1
    ]
    return sorted(pairs + garbled, key=lambda pair: -len(pair[0]))
